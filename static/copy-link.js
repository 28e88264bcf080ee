// The address in a field, with a button that copies it. Only the browser knows it on every host.
export default function ({ parentElement }) {
  const field = Object.assign(document.createElement("input"), { readOnly: true, ariaLabel: "Link to this view" });
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  const row = document.createElement("div");
  row.append(field, button);
  parentElement.append(row);

  field.value = location.href;
  field.onfocus = () => field.select();
  button.onclick = async () => {
    field.value = location.href;
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Copy it by hand"; // the clipboard needs https or localhost
    }
  };
  return () => row.remove();
}
