// The pages that the built command prints, opened from disk in Chromium as a reviewer would.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { newProject, ROOT } from "./support.ts";

const BIN = join(ROOT, "apps/runtime/dist/bin.js");
const EXAMPLES = join(ROOT, "apps/runtime/examples");
const HOSTILE = "</script><img src=x onerror=alert(1)>";

/** A folder in which to keep a picture of each page as its test leaves it. */
const PICTURES = process.env.SLIPWAY_TEST_PICTURES;
const PHONE = { width: 390, height: 800 };
const DESKTOP = { width: 1280, height: 900 };

const project = newProject();
let browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: findChromium() });
});
afterAll(() => browser?.close());

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const folders = process.env.PATH.split(delimiter);
  const found = names.flatMap((name) => folders.map((it) => join(it, name))).find(existsSync);
  if (!found) throw new Error(`These tests need one of ${names.join(", ")} on PATH.`);
  return found;
}

/** Runs the command in the project. `objects` go to its stdin. */
function slipway(commandLine, { objects = [], status = 0 } = {}) {
  const input = objects.map((object) => JSON.stringify(object)).join("\n---\n");
  const options = { cwd: project, input, encoding: "utf8", timeout: 120_000 };
  const result = spawnSync(process.execPath, [BIN, ...commandLine.split(" ")], options);
  expect(result.status, result.stderr).toBe(status);
  return result.stdout;
}

/** Fails the test if the page logs an error, as for a breach of its policy, or asks for anything. */
async function open(file, options = {}) {
  const page = await browser.newPage({ viewport: DESKTOP, ...options });
  const url = pathToFileURL(join(project, file)).href;
  const incidents = [];
  page.on("console", (message) => incidents.push(message.text()));
  page.on("pageerror", (error) => incidents.push(error.message));
  page.on("request", (request) => request.url().startsWith(url) || incidents.push(request.url()));
  onTestFinished(async ({ task }) => {
    const path = PICTURES && join(PICTURES, `${file}-${page.viewportSize().width}-${task.id}.png`);
    if (path) await page.screenshot({ path, fullPage: true });
    await page.close();
    expect(incidents).toEqual([]);
  });
  await page.goto(url);
  return page;
}

function styleOf(locator, property) {
  return locator.evaluate((element, name) => getComputedStyle(element)[name], property);
}

describe("the plan", () => {
  const shownObjects = (page) => page.locator(".object:visible summary b").allTextContents();

  beforeAll(() => {
    cpSync(join(EXAMPLES, "shop"), join(project, "shop"), { recursive: true });
    slipway("apply -f shop --timeout 60s");
    const metadata = { name: "web", namespace: "shop" };
    const scaled = { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { replicas: 5 } };
    slipway("apply -f - --field-manager autoscaler --on-conflict force --timeout 60s", {
      objects: [scaled],
    });
    edit("shop/web.yaml", "nginx:1.29", "nginx:1.30");
    edit("shop/config.yaml", "EUR", HOSTILE);
    edit("shop/config.yaml", "only-an-example", "a-new-password");
    writeFileSync(join(project, "plan.html"), slipway("plan -f shop -o html", { status: 1 }));
  });

  function edit(file, from, to) {
    const path = join(project, file);
    writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
  }

  test("leads with the conflict, and tells owners apart by name and colour, without scripts", async () => {
    const page = await open("plan.html", { javaScriptEnabled: false });
    const [replicas, image] = await page.locator(".object").first().locator("tr:has(td)").all();
    expect(await replicas.innerText()).toMatch(/\.spec\.replicas.*5 → 2\s+autoscaler/s);
    expect(await image.innerText()).toMatch(/"nginx:1.29" → "nginx:1.30"\s+slipway/);
    const colourOf = (row) => styleOf(row.locator("code").first(), "color");
    expect(await colourOf(replicas)).not.toBe(await colourOf(image));
    expect(await page.locator("input:visible").count()).toBe(0);
  });

  test("shows users' markup as text, and no Secret's value", async () => {
    const page = await open("plan.html");
    expect(await page.locator("main").innerText()).toContain(HOSTILE);
    expect(await page.locator("img").count()).toBe(0);
    const source = await page.content();
    expect(source).toContain(".data.PGPASSWORD");
    for (const value of ["only-an-example", "a-new-password"]) {
      expect(source).not.toContain(value);
      expect(source).not.toContain(btoa(value));
    }
  });

  test("is filtered by keyboard, by words and by outcome", async () => {
    const page = await open("plan.html");
    await page.keyboard.press("/");
    await page.keyboard.type("AutoScaler");
    expect(await shownObjects(page)).toEqual(["shop/web"]);
    expect(await page.locator(".islands a:not(.dimmed)").count()).toBe(1);

    await page.keyboard.press("Escape");
    await page.keyboard.press("Shift+Tab");
    await page.keyboard.press("Space");
    expect((await shownObjects(page)).sort()).toEqual(["shop/db", "shop/settings", "shop/web"]);
    expect(await page.locator("#shown").innerText()).toMatch(/^3 of \d+ shown$/);
  });

  test("unfolds an object from the graph, even one that is filtered out", async () => {
    const page = await open("plan.html");
    await page.getByRole("searchbox").fill("autoscaler");
    await page.getByRole("link", { name: "Job shop/migrate: unchanged" }).press("Enter");
    await page.locator(".object[open]:target", { hasText: "shop/migrate" }).waitFor();
  });

  test("keeps the graph's names inside their boxes, and its boxes apart", async () => {
    const page = await open("plan.html");
    const cards = await page.locator(".islands g").evaluateAll((groups) =>
      groups.map((group) => ({
        box: group.querySelector(".box").getBoundingClientRect(),
        texts: [...group.querySelectorAll("text")].map((text) => text.getBoundingClientRect()),
      })),
    );
    const overlap = (a, b) =>
      a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    expect(cards.length).toBeGreaterThan(5);
    for (const { box, texts } of cards) {
      expect(texts.filter(({ right }) => right > box.right)).toEqual([]);
      expect(cards.filter((other) => overlap(box, other.box))).toHaveLength(1);
    }
  });

  test("follows the colour scheme, and fits a phone", () => expectAdaptable("plan.html"));
});

describe("a plan that a conflict holds up", () => {
  const long = (middle) => "x".repeat(3000) + middle + "y".repeat(3000);
  const wave = { "argocd.argoproj.io/sync-wave": "1" };
  const configMap = (name, data, annotations) => {
    return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, annotations }, data };
  };
  const texts = (middle, indent, end) => {
    const lines = `${"a line of text\n".repeat(9)}`;
    const data = { long: long(middle), tab: `${lines}${indent}b`, end: `${lines}b${end}` };
    return configMap("texts", data, wave);
  };
  const env = Array.from({ length: 40 }, (_, index) => ({ name: `V${index}`, value: "1" }));
  const containers = [
    { name: "grafana", image: "grafana:12", env },
    { name: "second", image: "busybox:1", securityContext: { privileged: true } },
  ];
  const labels = { app: "grafana" };
  const grafana = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "grafana" },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    },
  };
  const greedy = {
    apiVersion: "slipway.dev/v1alpha1",
    kind: "Reservation",
    metadata: { name: "greedy" },
    spec: { pool: "absent", resources: { cpu: "1" }, duration: "1h" },
  };
  const filler = Array.from({ length: 60 }, (_, index) => configMap(`filler-${index}`, {}));

  beforeAll(() => {
    const flags = "-f - --state held --name app --prune";
    const contested = configMap("contested", { a: "ours" });
    const objects = [contested, texts("old", "\t", "\n"), configMap("stale", {}), ...filler];
    slipway(`apply ${flags}`, { objects });
    slipway("apply -f - --state held --field-manager rival --on-conflict force", {
      objects: [configMap("contested", { a: "theirs" })],
    });
    const head = [contested, texts("new", "    ", ""), grafana, greedy, ...filler];
    const page = slipway(`plan ${flags} -o html`, { objects: head, status: 1 });
    writeFileSync(join(project, "held.html"), page);
  });

  const cardOf = (page, name) =>
    page.locator(".object", { has: page.locator(`b:text-is("default/${name}")`) });

  test("leads with the deletion and the refused Reservation, which is not green", async () => {
    const page = await open("held.html");
    const names = await page.locator("#attention summary b").allTextContents();
    expect(names).toEqual(["default/contested", "default/stale", "default/greedy"]);
    const colourOf = (name) => styleOf(cardOf(page, name).locator("summary .badge"), "color");
    expect(await colourOf("greedy")).toBe(await colourOf("stale"));
    expect(await colourOf("greedy")).not.toBe(await colourOf("grafana"));
  });

  test("shows a blocked object's diff, with two sides that look different", async () => {
    const page = await open("held.html");
    const text = await cardOf(page, "texts").textContent();
    for (const sign of ["xoldy", "xnewy", "- ⇥", "No newline"]) expect(text).toContain(sign);
  });

  test.each([PHONE, DESKTOP])(
    "unfolds what is sought right below the box, at %j",
    async (viewport) => {
      const page = await open("held.html", { viewport });
      const box = page.getByRole("searchbox");
      await box.pressSequentially("privileged");
      expect(await page.getByText("privileged: true").isVisible()).toBe(true);
      for (const name of ["deployment/grafana", "deployments.apps/default/grafana"]) {
        await box.fill(name);
        expect(await page.locator(".object:visible summary b").allTextContents()).toEqual([
          "default/grafana",
        ]);
      }
      const [above, below] = [await box.boundingBox(), await cardOf(page, "grafana").boundingBox()];
      expect(below.y - above.y).toBeLessThan(150);
      expect(await page.evaluate(() => scrollY)).toBe(0);
    },
  );

  test("brings the results into view of one who has scrolled down, and then stays still", async () => {
    const page = await open("held.html");
    await page.evaluate(() => scrollTo(0, 1500));
    await page.keyboard.press("/");
    const positions = new Set();
    for (const key of "filler-59") {
      await page.keyboard.press(key);
      positions.add(await page.evaluate(() => scrollY));
    }
    expect(positions.size).toBe(1);
    expect((await cardOf(page, "filler-59").boundingBox()).y).toBeLessThan(200);
  });

  test("opens the card of a shared link, and of a click anywhere on a box", async () => {
    const page = await open("held.html");
    const card = cardOf(page, "grafana");
    await page.locator(".islands g", { hasText: "grafana" }).click({ position: { x: 4, y: 4 } });
    expect(await card.getAttribute("open")).toBe("");
    await page.reload();
    expect(await card.getAttribute("open")).toBe("");
  });

  test("keeps diffs and owners on a phone's screen", () => expectAdaptable("held.html"));
});

describe("the capacity", () => {
  beforeAll(() => {
    const inDays = (days) =>
      `${new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 19)}Z`;
    const apiVersion = "slipway.dev/v1alpha1";
    const pool = {
      apiVersion,
      kind: "CapacityPool",
      metadata: { name: "spare" },
      spec: { capacity: { cpu: "4" }, maintenance: [{ start: inDays(1), end: inDays(2) }] },
    };
    const urgent = {
      apiVersion,
      kind: "Reservation",
      metadata: { name: "urgent", namespace: "vision" },
      spec: {
        pool: "gpus",
        resources: { "nvidia.com/gpu": "32" },
        duration: "4h",
        start: inDays(1),
      },
    };
    cpSync(join(EXAMPLES, "gpu-week"), join(project, "gpu-week"), { recursive: true });
    slipway("apply -f gpu-week --state gpus --timeout 60s");
    slipway("apply -f - --state gpus --no-wait --timeout 60s", { objects: [pool, urgent] });
    writeFileSync(join(project, "capacity.html"), slipway("capacity --state gpus -o html"));
  });

  test("draws each resource to scale, and says what was refused and why, without scripts", async () => {
    const page = await open("capacity.html", { javaScriptEnabled: false });
    const resources = await page.locator("figcaption b").allTextContents();
    expect(resources).toEqual(["cpu", "memory", "nvidia.com/gpu", "cpu"]);
    expect(await page.locator(".hold.outage").count()).toBe(1);
    expect(await page.locator("#refused").innerText()).toMatch(/vision\/urgent.*gpu is short by/s);

    const gpus = page.locator("figure", { hasText: "of 64 nvidia.com/gpu" });
    const boxOf = (locator) =>
      locator.evaluate((shape) => [shape.getBBox().y, shape.getBBox().height]);
    const [limit] = await boxOf(gpus.locator(".limit"));
    const [floor] = await boxOf(gpus.locator(".floor"));
    const [, height] = await boxOf(gpus.locator(".hold", { hasText: "ml/training" }));
    expect(height / (floor - limit)).toBeCloseTo(48 / 64);
    expect(await page.locator(".teams").innerText()).toMatch(
      /ml\s.*48 of 48\s+17.15 of 24 over 7d/,
    );
  });

  test("gives details on keyboard focus and on hover, until Escape", async () => {
    const page = await open("capacity.html");
    const tooltip = page.getByRole("tooltip");
    await page.keyboard.press("Tab");
    expect(await tooltip.innerText()).toMatch(/^\S+: \d+ of 512 cpu\n.* UTC\nActive/);

    await page.getByRole("img", { name: "vision/fine-tuning: 32 of 64" }).hover();
    expect(await tooltip.innerText()).toContain("vision/fine-tuning: 32 of 64 nvidia.com/gpu");
    await page.keyboard.press("Escape");
    expect(await tooltip.isVisible()).toBe(false);
  });

  test("follows the colour scheme, and fits a phone", () => expectAdaptable("capacity.html"));
});

describe("a crowded pool that has shrunk", () => {
  const DAY = 86_400_000;
  const apiVersion = "slipway.dev/v1alpha1";
  const day = (days) =>
    `${new Date((Math.floor(Date.now() / DAY) + days) * DAY).toISOString().slice(0, 19)}Z`;
  const pool = (cpu) => {
    return {
      apiVersion,
      kind: "CapacityPool",
      metadata: { name: "cpus" },
      spec: { capacity: { cpu } },
    };
  };

  beforeAll(() => {
    const reservations = Array.from({ length: 12 }, (_, index) => ({
      apiVersion,
      kind: "Reservation",
      metadata: { name: `team-${index}` },
      spec: { pool: "cpus", resources: { cpu: index + 1 }, duration: "24h", start: day(index + 3) },
    }));
    slipway("apply -f - --state crowded", { objects: [pool("12"), ...reservations] });
    slipway("apply -f - --state crowded --no-wait", { objects: [pool("8")] });
    writeFileSync(join(project, "crowded.html"), slipway("capacity --state crowded -o html"));
    writeFileSync(
      join(project, "soon.html"),
      slipway("capacity --state crowded --span 48h -o html"),
    );
  });

  test("gives the worst shortfall and the extent, and each holder a colour of its own", async () => {
    const page = await open("crowded.html");
    expect(await page.locator(".notice").innerText()).toContain(
      `cpu is short by 4 from ${day(14)} to ${day(15)}, at worst. The pool is exceeded from ${day(11)} to ${day(15)}`,
    );
    const shapes = await page.locator(".hold polygon").all();
    expect(new Set(await Promise.all(shapes.map((it) => styleOf(it, "stroke")))).size).toBe(12);
  });

  test("draws a span from now", async () => {
    expect(await (await open("soon.html")).locator(".hold").count()).toBe(0);
  });

  test.each([PHONE, DESKTOP])("clips no date and no amount, at %j", async (viewport) => {
    expect(await offScreen(await open("crowded.html", { viewport }))).toEqual([]);
  });
});

async function expectAdaptable(file) {
  const page = await open(file, { viewport: PHONE });
  const brightness = async (property) => {
    const [red] = (await styleOf(page.locator("body"), property)).match(/\d+/);
    return Number(red);
  };
  expect(await brightness("backgroundColor")).toBeGreaterThan((await brightness("color")) + 150);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await brightness("color")).toBeGreaterThan((await brightness("backgroundColor")) + 150);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
  expect(await offScreen(page)).toEqual([]);
}

/** The cells, lines of diffs and labels of charts that are shown, but not whole. */
function offScreen(page) {
  const texts = page.locator("td, ins, del, .badge, .amount, .ticks text");
  return texts.evaluateAll((elements) =>
    elements
      .filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        return element.checkVisibility() && (left < 0 || right > innerWidth);
      })
      .map((element) => element.textContent),
  );
}
