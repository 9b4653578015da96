"""The routes under /api/, and their OpenAPI description."""
