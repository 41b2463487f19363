# The dataset's own split.
name: public
index: null  # Which of several stored splits. null: the run's seed picks one in turn.
