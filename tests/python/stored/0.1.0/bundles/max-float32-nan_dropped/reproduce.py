# max of float32[2], axis=-1
import numpy as np
import importlib.util, sys
sys.path.insert(0, '/tmp/samebits-0.1.0')
spec = importlib.util.spec_from_file_location("checked_file", '/tmp/samebits-0.1.0/backend.py')
backend = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(backend)

x = np.array([2.0, np.nan], 'float32')
result = backend.max(x, axis=-1)
got = [np.asanyarray(r) for r in (result if isinstance(result, tuple) else [result])]
got = str([r.tolist() for r in got])
print('got', got, 'where', '[nan]', 'is right')
assert got != '[2.0]', 'the fault is still there'
