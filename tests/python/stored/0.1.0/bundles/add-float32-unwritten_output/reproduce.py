# add of float32[1,1], out transposed
import numpy as np
import importlib.util, sys
sys.path.insert(0, '/tmp/samebits-0.1.0')
spec = importlib.util.spec_from_file_location("checked_file", '/tmp/samebits-0.1.0/backend.py')
backend = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(backend)

x = np.array([[0.0]], 'float32')
y = np.array([[-2.0]], 'float32')
out = np.zeros((1, 1), 'float32').swapaxes(0, -1)
result = backend.add(x, y, out=out)
got = [np.asanyarray(r) for r in (result if isinstance(result, tuple) else [result])]
got = str([r.tolist() for r in got])
print('got', got, 'where', '[[[-2.0]]]', 'is right')
assert got != '[[[0.0]]]', 'the fault is still there'
