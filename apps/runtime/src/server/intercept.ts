import type { RequestInfo } from "../conventions/request-info.js";
import { parseObject } from "../engine/body/body.js";
import { codeOf, type Interceptor } from "../engine/interceptor.js";
import type { Exchange } from "./request/exchange.js";
import { encodingOf } from "./request/media-types.js";

type Steps = Readonly<{ interceptor: Interceptor; authorize(): void; serve(): Promise<void> }>;

/** Serves a request about objects past an interceptor. */
export async function intercept(exchange: Exchange, routed: RequestInfo, steps: Steps) {
  const { interceptor, authorize, serve } = steps;
  let info = routed;
  let isConcluded = false;
  function conclude(code: number): void {
    if (!isConcluded) void interceptor.after(info, code);
    isConcluded = true;
  }

  try {
    authorize();
    if (info.verb === "create" && info.name === "")
      info = { ...info, name: await nameIn(exchange) };
    exchange.losesReply = (await interceptor.before(info)) === "lose-reply";
    exchange.onWatch = (watch) => {
      interceptor.watching(info, watch);
      conclude(200);
    };
    await serve();
    conclude(exchange.response.statusCode);
  } catch (error) {
    conclude(codeOf(error));
    throw error;
  }
}

/** A body that cannot be read has no name. Serving the request says what is wrong with it. */
export async function nameIn(exchange: Exchange): Promise<string> {
  try {
    const { value } = await parseObject(
      await exchange.readBody(),
      encodingOf(exchange.contentType),
    );
    const { name } = Object(value.metadata);
    return typeof name === "string" ? name : "";
  } catch {
    return "";
  }
}
