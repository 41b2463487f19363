# @package dataset
# A dataset that lists this file gives every model row-normalised features, except under a recipe.
normalize: row
