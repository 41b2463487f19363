# @package _global_
dataset: {require_features: false}
