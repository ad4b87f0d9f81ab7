"""Results as text, LaTeX and plots. Nothing here prints."""
