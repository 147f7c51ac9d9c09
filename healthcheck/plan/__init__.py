"""From scores to safe, tracked work: findings, actions, RAID safety, spares, the ledger."""
