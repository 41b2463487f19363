# GAT's rule: go on while validation accuracy or loss still matches its best.
name: velickovic2018
patience: 100
select: both  # What must be at its best for the weights to be kept: both, val_loss or val_acc.
