export const byId = (id) => document.getElementById(id);

/** Makes an element. A string among its children is always text, never markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function showError(place, error) {
  place.replaceChildren(element("span", { className: "error" }, error.message));
}

export const givenLabels = (result) => result.predicted.split(",").filter(Boolean);
