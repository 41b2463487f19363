# AdamW, with decoupled weight decay.
name: adamw
