package io.stampede.monitor.endpoint;

import io.stampede.monitor.fleet.Tree;
import java.security.Principal;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/**
 * What one node asks of all. Equal questions share their answers, so a question holds nothing that tells who asks.
 * Whatever does not apply to its kind is empty.
 *
 * @param kind {@link #OVERVIEW}, {@link #CACHE}, {@link #PAGE} or {@link #EVICT}
 * @param secret identifies the secret from which fingerprints are to be made
 * @param caches the cache that is meant or, for the page, those that are to have charts of their own
 * @param key as the operator has written it
 * @param sort the field by which keys are ranked
 * @param limit the most keys to report for a cache
 * @param nonce makes a question that must not share its answers differ from all others
 */
record SurveyQuestion(
        String kind,
        Viewer viewer,
        String secret,
        List<String> caches,
        String key,
        String sort,
        int limit,
        String nonce) {

    static final String OVERVIEW = "overview";
    static final String CACHE = "cache";
    static final String PAGE = "page";
    static final String EVICT = "evict";

    /**
     * What each node needs in order to apply its own {@code show-keys} to the user.
     *
     * @param seesKeys whether the node that asks shows keys to the user
     * @param roles those of that node's {@code roles} that the user has
     */
    record Viewer(boolean seesKeys, boolean signedIn, List<String> roles) implements SecurityContext {

        static final Viewer NOBODY = new Viewer(false, false, List.of());

        @Override
        public @Nullable Principal getPrincipal() {
            return signedIn ? () -> "user" : null;
        }

        @Override
        public boolean isUserInRole(String role) {
            return roles.contains(role);
        }
    }

    /** A question that has yet to be given its viewer and secret, with {@link #by}. */
    static SurveyQuestion of(String kind, List<String> caches, String key, String sort, int limit) {
        String nonce = kind.equals(EVICT) ? UUID.randomUUID().toString() : "";
        return new SurveyQuestion(kind, Viewer.NOBODY, "", caches, key, sort, limit, nonce);
    }

    static SurveyQuestion from(Tree tree) {
        Tree viewer = tree.tree("viewer");
        return new SurveyQuestion(
                tree.text("kind"),
                new Viewer(viewer.flag("seesKeys"), viewer.flag("signedIn"), texts(viewer.list("roles"))),
                tree.text("secret"),
                texts(tree.list("caches")),
                tree.text("key"),
                tree.text("sort"),
                (int) tree.number("limit"),
                tree.text("nonce"));
    }

    private static List<String> texts(List<?> items) {
        return items.stream().map(String::valueOf).toList();
    }

    /** Whether the answer is to report on this cache. */
    boolean covers(String cache) {
        return !kind.equals(CACHE) || caches.contains(cache);
    }

    SurveyQuestion by(Viewer newViewer, String newSecret) {
        return new SurveyQuestion(kind, newViewer, newSecret, caches, key, sort, limit, nonce);
    }
}
