"""The Python interface. Slow libraries load inside its functions, so `import gnnrun` is quick."""
