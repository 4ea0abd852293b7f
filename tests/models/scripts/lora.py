"""Fine-tuning with LoRA in bfloat16, as a user would write it. It knows nothing of samebits."""

import hashlib
import tempfile

from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments, set_seed

NAME = "distilbert/distilgpt2"
LINES = [f"The number after {n} is {n + 1}, and the one before it is {n - 1}." for n in range(8)]

set_seed(0)
settings = LoraConfig(r=4, lora_dropout=0.1, fan_in_fan_out=True, task_type="CAUSAL_LM")
model = get_peft_model(AutoModelForCausalLM.from_pretrained(NAME), settings)
rows = [ids[:12] for ids in AutoTokenizer.from_pretrained(NAME)(LINES).input_ids]
with tempfile.TemporaryDirectory() as folder:
    arguments = TrainingArguments(
        folder,
        bf16=True,
        use_cpu=True,
        max_steps=3,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        save_strategy="no",
        disable_tqdm=True,
        report_to=[],
    )
    data = [{"input_ids": ids, "labels": ids} for ids in rows]
    loss = Trainer(model, arguments, train_dataset=data).train().training_loss
trained = b"".join(x.detach().numpy().tobytes() for x in model.parameters() if x.requires_grad)
print(loss, hashlib.sha256(trained).hexdigest())
