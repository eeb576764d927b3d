"""`--model`: models from the Hugging Face hub."""
