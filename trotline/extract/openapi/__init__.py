"""OpenAPI and Swagger specifications, and the pages that display them."""
