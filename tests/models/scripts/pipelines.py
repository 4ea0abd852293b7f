"""Three pipelines of transformers, as a user would write them. It knows nothing of samebits."""

import numpy as np
from PIL import Image
from transformers import pipeline

numbers = np.random.default_rng(0)
picture = Image.fromarray(
    numbers.integers(256, size=(6, 8, 3), dtype=np.uint8).repeat(40, 0).repeat(40, 1)
)
sound = (np.arange(16000) % 80 / 80 - 0.5 + numbers.integers(-9, 10, 16000) / 64).astype(np.float32)

print(pipeline("image-classification", "google/vit-base-patch16-224")(picture))
print(pipeline("object-detection", "facebook/detr-resnet-50")(picture, threshold=0)[:5])
listener = pipeline("automatic-speech-recognition", "openai/whisper-tiny")
listener.model.proj_out.register_forward_hook(lambda *call: print(call[-1][0, -1, :3].tolist()))
print(listener(sound, generate_kwargs={"max_new_tokens": 4, "num_beams": 1}))
