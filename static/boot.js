// Downloads the app with true progress, starts it behind the cover, and keeps it for use offline.
const element = (id) => document.getElementById(id);
const manifest = JSON.parse(element("manifest").textContent);
const home = new URL(".", location.href).href;
const runtime = home + manifest.runtime;

const DOWNLOAD_SHARE = 0.6; // of the bar; the rest is Python's steps
const STALLED_AFTER = 60_000;
const STEPS = {
  "Loading Pyodide.": "Starting Python",
  "Unpacking archives.": "Unpacking ljweb",
  "Installing packages.": "Loading NumPy and Pillow",
  "Loading streamlit package.": "Loading Streamlit",
  "Booting up the Streamlit server.": "Drawing the first page",
};

function show(fraction, text) {
  if (element("progress").hidden) return;
  element("progress").value = fraction;
  element("status").textContent = text;
}

function fail(text) {
  element("progress").hidden = true;
  element("status").textContent = text;
  element("status").role = "alert";
}

// Pyodide hangs or goes on without a file that it cannot get, so everything is fetched here first.
async function download() {
  const total = Object.values(manifest.sizes).reduce((sum, size) => sum + size);
  const stop = new AbortController();
  let done = 0;
  let watchdog;
  function advance(bytes) {
    done += bytes;
    show((DOWNLOAD_SHARE * done) / total, `Downloading the app: ${Math.floor((100 * done) / total)} %`);
    clearTimeout(watchdog);
    watchdog = setTimeout(() => stop.abort(), STALLED_AFTER);
  }
  async function get([name, size]) {
    try {
      const response = await fetch(home + name, { signal: stop.signal });
      if (!response.ok) throw new Error(`status ${response.status}`);
      const reader = response.body.getReader();
      for (let part; !(part = await reader.read()).done; size -= part.value.length) advance(part.value.length);
      if (size) throw new Error("wrong size");
    } catch (error) {
      await offlineCache().then((cache) => cache.delete(home + name), () => {});
      throw new Error(`${name.split("/").pop()} could not be downloaded (${error.message}).`);
    }
  }
  advance(0);
  await Promise.all(Object.entries(manifest.sizes).map(get)).finally(() => clearTimeout(watchdog));
}

async function start() {
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href: runtime + "stlite/stlite.css" }));
  const { mount } = await import(runtime + "stlite/stlite.js");
  // stlite takes this path for the site's root, and ".../index.html" is not that.
  history.replaceState(null, "", home + location.search);
  window.stlite = mount(
    {
      entrypoint: "app.py",
      archives: [{ url: home + manifest.archive, format: "zip" }],
      pyodideUrl: runtime + "pyodide/pyodide.mjs",
      prebuiltPackageNames: manifest.packages,
      wheelUrls: false, // Streamlit is among the packages
      disableProgressToasts: true,
    },
    element("root"),
  );
  const kernel = window.stlite._kernel;
  const steps = Object.keys(STEPS);
  kernel.addEventListener("loadProgress", ({ detail }) => {
    const fraction = DOWNLOAD_SHARE + ((1 - DOWNLOAD_SHARE) * steps.indexOf(detail)) / steps.length;
    if (detail in STEPS) show(fraction, STEPS[detail] + "…");
  });
  await new Promise((resolve, reject) => {
    kernel.addEventListener("loadError", ({ detail }) => reject(detail));
    kernel.loaded.then(resolve);
  });
}

// A page is worth showing once it has finished, or says itself what it is waiting for.
async function firstPage() {
  const drawn = "[data-test-script-state=notRunning] .stMain h1, .stSpinner, .stProgress, .stException";
  while (!document.querySelector(drawn)) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

const offlineCache = async () => caches.open(`ljweb ${home}`);

// Browsers allow this on https and localhost only. Elsewhere the app runs all the same.
async function enableOfflineCache() {
  const workers = navigator.serviceWorker;
  const inControl = new Promise((resolve) => (workers.oncontrollerchange = resolve));
  const registration = await workers.register(home + "offline.js");
  if (workers.controller || registration.active) return;
  await Promise.race([inControl, new Promise((resolve) => setTimeout(resolve, 3000))]);
}

// Only a build that has started takes the place of the one that is kept.
async function keepThisBuild() {
  const cache = await offlineCache();
  await cache.add(new Request(home, { cache: "no-cache" }));
  for (const { url } of await cache.keys()) {
    if (url !== home && url !== home + manifest.archive && !url.startsWith(runtime)) await cache.delete(url);
  }
  for (const name of manifest.later) await (await fetch(runtime + name)).blob();
  document.documentElement.dataset.offline = "ready";
}

if (typeof WebAssembly === "undefined") {
  fail("The app needs WebAssembly, which this browser lacks or has turned off. Try a current Firefox or Chrome.");
} else if (location.protocol === "file:") {
  fail("The app needs a web server. Run “python -m http.server” in this folder, and open the address that it prints.");
} else {
  try {
    await enableOfflineCache().catch(() => {});
    await download();
    await start();
    await firstPage();
    element("root").inert = false;
    element("cover").remove();
    keepThisBuild().catch(() => {});
  } catch (error) {
    fail(`The app could not start. Check your connection and try again. ${String(error.message).slice(-200)}`);
    element("again").hidden = false;
  }
}
