// Writes a snapshot of each entry point's public API into its package's `api/` folder, so that a
// break shows in review. With --check it only compares.
import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";
import { repositoryPath } from "../paths.js";
import { publishedPackages } from "../workspace.js";

const isCheck = process.argv.includes("--check");
const SILENT = { default: { logLevel: ExtractorLogLevel.None, addToApiReportFile: false } };

function snapshot(folder: string, subpath: string, types: string): boolean {
  const entry = join(folder, types);
  const reportFolder = join(folder, "api");
  mkdirSync(reportFolder, { recursive: true });
  const compilerOptions = {
    module: "nodenext",
    lib: ["es2023", "dom"],
    types: [],
    skipLibCheck: true,
  };
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(folder, "package.json"),
    configObject: {
      projectFolder: folder,
      mainEntryPointFilePath: entry,
      newlineKind: "lf",
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      apiReport: {
        enabled: true,
        includeForgottenExports: true,
        reportFileName: basename(folder) + subpath.slice(1).replaceAll("/", "-"),
        reportFolder,
        reportTempFolder: repositoryPath("node_modules/.cache/api"),
      },
      messages: { extractorMessageReporting: SILENT, tsdocMessageReporting: SILENT },
    },
  });
  const { apiReportChanged, errorCount } = Extractor.invoke(config, {
    localBuild: !isCheck,
    messageCallback(message) {
      message.handled = message.logLevel !== ExtractorLogLevel.Error;
    },
  });
  return errorCount === 0 && !(isCheck && apiReportChanged);
}

for (const { folder, name, exports } of publishedPackages()) {
  for (const [subpath, { types }] of Object.entries(exports)) {
    if (snapshot(folder, subpath, types)) continue;
    console.error(`The API of ${name}${subpath.slice(1)} has changed. Run: npm run public-api`);
    process.exitCode = 1;
  }
}
