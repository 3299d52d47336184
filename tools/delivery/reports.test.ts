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
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const url = pathToFileURL(join(project, file)).href;
  const incidents = [];
  page.on("console", (message) => incidents.push(message.text()));
  page.on("pageerror", (error) => incidents.push(error.message));
  page.on("request", (request) => request.url() === url || incidents.push(request.url()));
  onTestFinished(async () => {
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
      metadata: { name: "urgent", namespace: "ml" },
      spec: {
        pool: "gpus",
        resources: { "nvidia.com/gpu": "8" },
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
    expect(await page.locator("#refused").innerText()).toMatch(/ml\/urgent.*gpu is short by/s);

    const gpus = page.locator("figure", { hasText: "of 8 nvidia.com/gpu" });
    const boxOf = (locator) =>
      locator.evaluate((shape) => [shape.getBBox().y, shape.getBBox().height]);
    const [limit] = await boxOf(gpus.locator(".limit"));
    const [floor] = await boxOf(gpus.locator(".floor"));
    const [, height] = await boxOf(gpus.locator(".hold", { hasText: "ml/training" }));
    expect(height / (floor - limit)).toBeCloseTo(6 / 8);
  });

  test("gives details on keyboard focus and on hover, until Escape", async () => {
    const page = await open("capacity.html");
    const tooltip = page.getByRole("tooltip");
    await page.keyboard.press("Tab");
    expect(await tooltip.innerText()).toMatch(/^ml\/\S+: \d+ of 64 cpu\n.* UTC\nActive/);

    await page.getByRole("img", { name: "ml/fine-tuning: 4 of 8" }).hover();
    expect(await tooltip.innerText()).toContain("ml/fine-tuning: 4 of 8 nvidia.com/gpu");
    await page.keyboard.press("Escape");
    expect(await tooltip.isVisible()).toBe(false);
  });

  test("follows the colour scheme, and fits a phone", () => expectAdaptable("capacity.html"));
});

async function expectAdaptable(file) {
  const page = await open(file, { viewport: { width: 400, height: 800 } });
  const brightness = async (property) => {
    const [red] = (await styleOf(page.locator("body"), property)).match(/\d+/);
    return Number(red);
  };
  expect(await brightness("backgroundColor")).toBeGreaterThan((await brightness("color")) + 150);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await brightness("color")).toBeGreaterThan((await brightness("backgroundColor")) + 150);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(400);
}
