"""A running study: seats, pages, answers, exclusion and progress."""
