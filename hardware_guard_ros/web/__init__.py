"""HTTP: the routes, and the OpenAPI document that describes them."""
