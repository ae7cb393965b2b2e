package io.stampede.spring.adopt;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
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

    static final CompletableFuture<Boolean> GONE = CompletableFuture.completedFuture(true);

    /** The answer while a caller clears the scope. What is read meanwhile may be old. */
    private static final class Clearing extends CompletableFuture<Boolean> {}

    /** A caller who must not wait can only begin a clear, and nothing tells when that ends. It is given this long. */
    private static final long BACKGROUND_CLEAR_MILLIS = 1000;

    /** For each scope, whether it must be cleared. */
    private final Map<String, CompletableFuture<Boolean>> answers = new ConcurrentHashMap<>();

    /** Whether the caller may use what they read from the cache now. A caller who does not wait may learn that later. */
    CompletableFuture<Boolean> areGone(AdoptedCache adopted, boolean waits) {
        String scope = Objects.requireNonNullElse(adopted.scope(), "");
        CompletableFuture<Boolean> answer = answers.get(scope);
        if (answer == CLEAN) {
            return GONE;
        }
        if (answer == null) {
            if (answers.size() >= MOST_SCOPES) {
                answers.clear();
            }
            answer = adopted.named.backend().holdsOldEntries(adopted.named.name(), scope, /* cleared= */ false);
            answer = Objects.requireNonNullElse(answers.putIfAbsent(scope, answer), answer);
        }
        if (!answer.isDone() && !waits) {
            return answer instanceof Clearing
                    ? CompletableFuture.completedFuture(false)
                    : answer.handle((old, failure) -> failure != null || !old);
        }
        if (answer.handle((old, failure) -> failure != null).join()) {
            // Redis is away. The cache is read as it would be without Stampede, and the next caller asks again.
            answers.remove(scope, answer);
            return GONE;
        }
        if (!answer.join()) {
            answers.put(scope, CLEAN);
            return GONE;
        }
        CompletableFuture<Boolean> clearing = new Clearing();
        if (answers.replace(scope, answer, clearing)) {
            boolean inBackground = adopted.writer.mustNotWait();
            long longest = inBackground
                    ? BACKGROUND_CLEAR_MILLIS
                    : adopted.named.policy().maxWait().toMillis();
            clearing.completeOnTimeout(false, longest, TimeUnit.MILLISECONDS);
            clear(adopted, scope);
            if (!inBackground) {
                clearing.complete(false);
            }
        }
        return areGone(adopted, waits);
    }

    private static void clear(AdoptedCache adopted, String scope) {
        String name = adopted.named.name();
        String problem = "Cache '" + name + "' has missed the evictions of the Stampede release that held its values";
        String byHand = " Remove its old entries yourself, if you have not done so yet.";
        // Spring clears a Redis cache by deleting every key that has its prefix. With no prefix, that is all of Redis.
        if (adopted.scope() != null && !scope.contains(adopted.target.getName())) {
            log.warn(problem + ". It is not cleared, because its keys have no prefix with its name, so other data"
                    + " would go too." + byHand);
            return;
        }
        try {
            adopted.writer.clear();
        } catch (RuntimeException e) {
            log.warn(problem + ", and clearing it has failed. The next start tries again." + byHand, e);
            return;
        }
        log.info(problem + ", so it has been cleared once.");
        adopted.named.backend().holdsOldEntries(name, scope, /* cleared= */ true);
    }
}
