package io.stampede.monitor.endpoint;

import io.stampede.monitor.fleet.Tree;
import java.util.List;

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
record Question(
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
    record Viewer(boolean seesKeys, boolean signedIn, List<String> roles) {

        static final Viewer NOBODY = new Viewer(false, false, List.of());
    }

    static Question of(String kind, Viewer viewer, List<String> caches) {
        return new Question(kind, viewer, "", caches, "", "", 0, "");
    }

    static Question from(Tree tree) {
        Tree viewer = tree.tree("viewer");
        return new Question(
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

    Question forKeys(String newKey, String newSort, int newLimit) {
        return new Question(kind, viewer, secret, caches, newKey, newSort, newLimit, nonce);
    }

    Question by(Viewer newViewer, String newSecret) {
        return new Question(kind, newViewer, newSecret, caches, key, sort, limit, nonce);
    }

    Question once(String newNonce) {
        return new Question(kind, viewer, secret, caches, key, sort, limit, newNonce);
    }
}
