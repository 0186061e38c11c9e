// Starts the API reference. The page's policy allows no inline script.

SwaggerUIBundle({ url: "openapi.json", dom_id: "#reference", deepLinking: true, validatorUrl: null });
