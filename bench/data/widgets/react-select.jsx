import {useState} from "react";
import {createRoot} from "react-dom/client";
import Select from "react-select";

const options = names => names.split(", ").map(name => ({value: name, label: name}));
const PORTS = options("Aberdeen, Bergen, Bilbao, Calais, Cherbourg, Cork, Dieppe, Dover, Dublin, Esbjerg, " +
  "Gdansk, Harwich, Helsinki, Hull, Kiel, Oslo, Ostend, Riga, Rostock, Santander, Stockholm, Tallinn");
const CARGO = options("Cars, Cattle, Coal, Fish, Fruit, Grain, Machinery, Paper, Steel, Timber");

function Booking() {
  const [message, say] = useState("");
  const send = async event => {
    event.preventDefault();
    const form = new FormData(event.target);
    const body = JSON.stringify({from: form.get("from"), to: form.get("to"), cargo: form.getAll("cargo")});
    say(await (await fetch("/save", {method: "POST", body})).text());
  };
  return <form onSubmit={send}>
    <h1>Book freight</h1>
    <label htmlFor="from">From</label>
    <Select inputId="from" name="from" options={PORTS} defaultValue={PORTS[7]} />
    <label htmlFor="to">To</label>
    <Select inputId="to" name="to" options={PORTS} isClearable />
    <label htmlFor="cargo">Cargo</label>
    <Select inputId="cargo" name="cargo" options={CARGO} isMulti />
    <button>Book</button>
    <p role="status">{message}</p>
  </form>;
}

createRoot(document.querySelector("main")).render(<Booking />);
