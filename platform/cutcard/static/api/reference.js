const domNode = document.getElementById("reference");
const readOnly = "canTry" in domNode.dataset ? {} : { supportedSubmitMethods: [] };
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, deepLinking: true, validatorUrl: null, ...readOnly });
