// Markup from the server, for parts of the page that only want the answer to their last request.
const UNREACHABLE = "Tripod is not answering.";

/** Rejects with an error whose message is fit to show. */
export async function fragment(path, query = {}, signal) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { signal }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

/** Requests that each replace the one before, which then resolves to null. */
export function latestOnly() {
  let current;
  return {
    cancel: () => current?.abort(),
    async get(path, query) {
      current?.abort();
      const { signal } = (current = new AbortController());
      try {
        const markup = await fragment(path, query, signal);
        return signal.aborted ? null : markup;
      } catch (error) {
        if (signal.aborted) return null;
        throw error;
      }
    },
  };
}
