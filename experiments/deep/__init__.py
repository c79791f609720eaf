"""The study of images and text: questions 11 and 12 of docs/study-plan.md."""
