package io.stampede.adopt;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Clears a shared cache once if release c3c41bf had adopted it. That release held the values itself, so the entries in the
 * application's cache have missed its evictions. Each scope is cleared by the first caller in it, whose thread may be needed
 * to tell the tenant.
 */
final class OldEntries {

    private static final Log log = LogFactory.getLog(OldEntries.class);

    /** Past this many scopes, Redis is asked again about each. */
    private static final int MOST_SCOPES = 100_000;

    private static final CompletableFuture<Boolean> CLEAN = CompletableFuture.completedFuture(false);

    /** For each scope, whether it must be cleared. */
    private final Map<String, CompletableFuture<Boolean>> answers = new ConcurrentHashMap<>();

    /** Whether the caller may read the cache now. A caller who must not wait for Redis's answer may not. */
    boolean areGone(AdoptedCache adopted) {
        String scope = Objects.requireNonNullElse(adopted.scope(), "");
        CompletableFuture<Boolean> answer = answers.get(scope);
        if (answer == CLEAN) {
            return true;
        }
        if (answer == null) {
            if (answers.size() >= MOST_SCOPES) {
                answers.clear();
            }
            answer = adopted.named.backend().holdsOldEntries(adopted.named.name(), scope, /* cleared= */ false);
            answer = Objects.requireNonNullElse(answers.putIfAbsent(scope, answer), answer);
        }
        if (!answer.isDone() && adopted.writer.mustNotWait()) {
            return false;
        }
        if (answer.handle((old, failure) -> failure != null).join()) {
            // Redis is away. The application's cache is read as it would be without Stampede, and the next caller asks
            // again.
            answers.remove(scope, answer);
            return true;
        }
        synchronized (answer) {
            if (answer.join() && answers.get(scope) != CLEAN) {
                log.info(
                        "Cache '" + adopted.named.name() + "' is cleared once, since it has missed the evictions of the"
                                + " Stampede release that held its values.");
                adopted.writer.clear();
                adopted.named.backend().holdsOldEntries(adopted.named.name(), scope, /* cleared= */ true);
            }
            answers.put(scope, CLEAN);
        }
        return true;
    }
}
