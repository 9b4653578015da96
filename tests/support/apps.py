"""Sites that scripts draw, made with real libraries from npm."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from xxhash import xxh32_hexdigest

from pagetide.page.body import Body
from tests.support.programs import require
from tests.support.servers import Web

PACKAGES = (
    "bootstrap@5.3.3 lit@3.2.1 react@18.3.1 react-dom@18.3.1 swagger-ui-dist@5.18.2 vue@3.5.13"
)
_TYPES = {".js": "text/javascript", ".css": "text/css"}
INTRO = (
    "<p>Everything here is made in our own workshop by the harbour, and is sent within two days."
)
JSON = {"Content-Type": "application/json"}

# Each draws /api/goods.
REACT = """<!doctype html><html lang=en><title>Harbour Kitchen</title>
<link rel=stylesheet href=/lib/bootstrap/dist/css/bootstrap.min.css><div id=root></div>
<script src=/lib/react/umd/react.production.min.js></script>
<script src=/lib/react-dom/umd/react-dom.production.min.js></script><script>
const h = React.createElement;
const Card = ({ name, price, about, out }) => h("div", { className: "col-4" },
  h("article", { className: "card h-100" }, h("div", { className: "card-body" },
    h("h2", { className: "h5" }, name), h("p", { className: "text-secondary" }, about),
    h("p", { className: "price fs-4 mb-1" }, "€", price),
    h("p", { className: out ? "badge text-bg-dark" : "badge d-none" }, "Sold out"))));
function Shop() {
  const [goods, setGoods] = React.useState(null);
  React.useEffect(() => {
    fetch("/api/goods").then((answer) => answer.json()).then(setGoods, () => setGoods([]));
  }, []);
  return [
    h("nav", { className: "navbar bg-dark text-white px-4" }, "Harbour Kitchen"),
    h("main", { className: "container py-4" }, h("h1", null, "Kettles and pots"),
      h("p", { className: "lead" },
        "Everything here is made in our own workshop by the harbour, and is sent within two days."),
      h("div", { className: "row g-3" },
        goods?.map((each) => h(Card, { key: each.name, ...each })))),
  ];
}
ReactDOM.createRoot(root).render(h(Shop));
</script></html>"""
VUE = """<!doctype html><title>Harbour Kitchen</title><div id=app></div>
<script src=/lib/vue/dist/vue.global.prod.js></script><script>
Vue.createApp({
  data: () => ({ goods: [], route: location.hash }),
  async mounted() { this.goods = await (await fetch("/api/goods")).json(); },
  template: `<main v-if="route == '#/terms'"><h1>Terms</h1><p>Free returns.</p></main>
    <main v-else><h1>Prices</h1><ul><li v-for="each in goods" :key="each.name">
    <h2>{{ each.name }}</h2><p>{{ each.about }}</p><p>€{{ each.price }}</p>
    <p v-show="each.out">Sold out</p></li></ul></main>`,
}).mount("#app");
</script>"""
LIT = """<!doctype html><title>Harbour Kitchen</title><good-list></good-list>
<script type=importmap>{"imports": {
  "@lit/reactive-element": "/lib/@lit/reactive-element/reactive-element.js",
  "lit-html": "/lib/lit-html/lit-html.js"}}</script><script type=module>
import { css, html, LitElement } from "/lib/lit-element/lit-element.js";
customElements.define("good-card", class extends LitElement {
  static styles = css`:host { display: block } :host([out]) div::after { content: "Sold out" }`;
  render() { return html`<h2><slot name=name></slot></h2><slot></slot><div></div>`; }
});
customElements.define("good-list", class extends LitElement {
  static properties = { goods: {} };
  async firstUpdated() { this.goods = await (await fetch("/api/goods")).json(); }
  render() {
    return html`<h1>Goods</h1>${this.goods?.map((each) => html`<good-card ?out=${each.out}>
      <p>${each.about}</p><p>€${each.price}</p><span slot=name>${each.name}</span></good-card>`)}`;
  }
});
</script>"""
SWAGGER = """<!doctype html><title>API</title><div id=ui></div>
<link rel=stylesheet href=/lib/swagger-ui-dist/swagger-ui.css>
<script src=/lib/swagger-ui-dist/swagger-ui-bundle.js></script>
<script>SwaggerUIBundle({ url: "/api/spec", dom_id: "#ui", validatorUrl: null })</script>"""


@cache
def libraries():
    """Their folder in the user's cache, which npm fills once."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pagetide")
    folder = caches / f"npm-{xxh32_hexdigest(PACKAGES.encode())}"
    if not folder.is_dir():
        npm = require("npm")
        caches.mkdir(parents=True, exist_ok=True)
        fresh = Path(tempfile.mkdtemp(dir=caches))
        quietly = "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--silent"
        subprocess.run([npm, "install", "--prefix", fresh, *quietly, *PACKAGES.split()], check=True)
        try:
            fresh.rename(folder)
        except OSError:  # another process has filled it
            shutil.rmtree(fresh)
    return folder / "node_modules"


class _WithLibraries(dict):
    def get(self, path, otherwise):
        if path in self or not path.startswith("/lib/"):
            return super().get(path, otherwise)
        file = libraries() / path.removeprefix("/lib/")
        return 200, {"Content-Type": _TYPES[file.suffix]}, file.read_bytes()


class Shop(Web):
    """Serves `page` at /, the libraries under /lib/, and `goods` as data."""

    def __init__(self, page, **more):
        libraries()
        self.goods = [
            {"name": "Copper kettle", "price": 64, "about": "Holds two litres, and whistles."},
            {"name": "Stock pot", "price": 89, "about": "Heavy steel, with a lid that fits."},
            {"name": "Milk pan", "price": 27, "about": "Enamelled, with a lip on each side."},
        ]
        answers = {"/": page, "/api/goods": self.data(lambda: self.goods)}
        super().__init__(_WithLibraries(answers | {"/api/spec": self.data(self._spec)}), **more)

    @staticmethod
    def data(value):
        return lambda _: (200, JSON, json.dumps(value()))

    def _spec(self):
        def operation(good):
            summary = f"{good['name']} for €{good['price']}{' Sold out' * good.get('out', False)}"
            return {"get": {"summary": summary, "responses": {}}}

        paths = {f"/{good['name'].split()[-1]}": operation(good) for good in self.goods}
        return {"openapi": "3.0.0", "info": {"title": "Goods", "version": "1"}, "paths": paths}


def texts(fetch):
    """What the engine reads in a fetch that has worked."""
    assert fetch.error is None, fetch.error
    return Body(fetch.body, fetch.content_type).snapshot.texts


def errors_of(rig, sites, more=None):
    """Fetches pages at once, each from a site of its own, for which `sites` has the settings."""
    with ExitStack() as stack:
        webs = [stack.enter_context(Web({"/": page} | (more or {}))) for page in sites]
        tables = zip(webs, sites.values(), strict=True)
        rig.configure("".join(f'[[site]]\nhost = "{web.host}"\n{keys}\n' for web, keys in tables))
        rig.fetch(*(urls := [f"{web.url}/" for web in webs]))
    errors = {each.url: each.error for each in rig.fetches}
    return [errors[url] for url in urls]


def watch_edits(rig, quiet_rounds, with_swagger=False):
    """Edits a site of each kind twice, with fetches between. Gives each one's alerts by round."""
    pages = [REACT, VUE, LIT, *[SWAGGER] * with_swagger]
    with ExitStack() as stack:
        shops = [stack.enter_context(Shop(page)) for page in pages]
        urls, told = [f"{shop.url}/" for shop in shops], []
        quiet = [{}] * quiet_rounds
        for edit in [{}, {"price": 59}, *quiet, {"out": True}]:
            for shop in shops:
                shop.goods[0] |= edit
            rig.fetch(*urls)
            told.append([rig.alerts(url) for url in urls])
    return list(zip(*told, strict=True))


def are_right(rounds):
    """Whether `watch_edits` gave one site one right alert for each edit, and no other."""
    first, priced, *quiet, sold = (
        [" ".join(e.after or "" for e in alert.elements) for alert in each] for each in rounds
    )
    are_single = (len(priced), len(sold)) == (1, 1)
    return not (first or any(quiet)) and are_single and "€59" in priced[0] and "Sold out" in sold[0]
