"""What a comparison found, as text, data, figures and a page."""
