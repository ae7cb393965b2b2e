package io.stampede.monitor.endpoint;

import io.stampede.core.cache.CacheWrite;
import io.stampede.core.cache.NamedCache;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.fleet.TreeCodec;
import io.stampede.monitor.stats.KeyOrder;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** Gives this node's answer to a {@link Question}. No key leaves in clear unless this node's own settings allow it. */
final class Responder {

    /** The answer of a node that hides keys from a user who sees them elsewhere. */
    static final String HIDES_KEYS = "hidesKeys";

    /** Holds the message of a bad request. */
    static final String REFUSED = "refused";

    /** Holds the reason why there is no report. */
    static final String PROBLEM = "problem";

    static final String EVICTED = "evicted";

    private final Inspector inspector;
    private final Supplier<List<OtherCache>> otherCaches;

    Responder(Inspector inspector, Supplier<List<OtherCache>> otherCaches) {
        this.inspector = inspector;
        this.otherCaches = otherCaches;
    }

    /** An answer that is too large loses its last keys until it fits, and then its list of other caches. */
    byte[] answer(byte[] bytes) {
        Question question = Question.from(TreeCodec.decode(bytes).orElseThrow());
        if (!question.secret().equals(inspector.names().secretId())) {
            inspector.shareSecret();
        }
        Tree answer = answer(question);
        Optional<byte[]> encoded = TreeCodec.encode(answer);
        for (int most = question.limit(); encoded.isEmpty() && most > 0; most /= 2) {
            encoded = TreeCodec.encode(withFirstKeys(answer, most / 2).with("shortened", true));
        }
        return encoded.or(() -> TreeCodec.encode(
                        withOtherCaches(withFirstKeys(answer, 0), List.of()).with("shortened", true)))
                .or(() -> TreeCodec.encode(Survey.saying(PROBLEM, "Its report is too large to send.")))
                .orElseThrow();
    }

    private static Tree withFirstKeys(Tree answer, int most) {
        return Survey.withCaches(
                answer,
                cache -> cache.with(
                        "keys", cache.list("keys").stream().limit(most).toList()));
    }

    private static Tree withOtherCaches(Tree answer, List<OtherCache> others) {
        return answer.with("overview", answer.tree("overview").with(Survey.OTHER_CACHES, others));
    }

    Tree answer(Question question) {
        SecurityContext user = KeyVisibility.userOf(question.viewer());
        if (question.viewer().seesKeys() && !inspector.showsKeysTo(user)) {
            return Survey.saying(HIDES_KEYS, true);
        }
        List<NamedCache> caches = question.caches().stream()
                .map(inspector.caches()::find)
                .filter(Objects::nonNull)
                .toList();
        int limit = Math.max(0, Math.min(question.limit(), Scope.NODE.largestLimit()));
        try {
            return switch (question.kind()) {
                case Question.OVERVIEW ->
                    withOtherCaches(Survey.saying("overview", inspector.overview(user)), otherCaches.get());
                case Question.PAGE ->
                    withOtherCaches(Tree.of(Dashboard.of(inspector, user, limit, caches)), otherCaches.get());
                case Question.CACHE -> cache(caches, question, limit, user);
                case Question.EVICT ->
                    Survey.saying(EVICTED, caches.stream().anyMatch(cache -> evict(cache, question.key())));
                default -> Survey.saying(PROBLEM, "Its release of Stampede does not know this request.");
            };
        } catch (RefusedRequestException refused) {
            return Survey.saying(REFUSED, String.valueOf(refused.getMessage()));
        }
    }

    private Tree cache(List<NamedCache> caches, Question question, int limit, SecurityContext user) {
        KeyOrder order = KeyOrder.named(question.sort()).orElse(KeyOrder.HITS);
        Overview overview = inspector.overviewOf(caches.stream()
                .map(cache -> inspector.cache(cache, question.key(), order, limit, user))
                .toList());
        return withOtherCaches(
                Survey.saying("overview", overview),
                otherCaches.get().stream()
                        .filter(other -> question.caches().contains(other.name()))
                        .toList());
    }

    /** The node that holds the key evicts it, so that the key need not be sent to the node that asks. */
    boolean evict(NamedCache cache, String fingerprint) {
        Optional<Object> key = inspector.names().held(cache, fingerprint);
        key.ifPresent(found -> inspector
                .caches()
                .writes()
                .apply(List.of(CacheWrite.evict(cache, null, found)))
                .join());
        return key.isPresent();
    }
}
