package io.stampede.monitor.endpoint;

import org.jspecify.annotations.Nullable;

/** Whose figures a request asks for. Each constant is a value of the parameter {@code scope}. */
enum ReportScope {
    NODE(10_000, 0),
    FLEET(1000, 100);

    private final int largestLimit;
    private final int spareKeys;

    ReportScope(int largestLimit, int spareKeys) {
        this.largestLimit = largestLimit;
        this.spareKeys = spareKeys;
    }

    static ReportScope parse(@Nullable String text) {
        if (text == null || text.isEmpty() || text.equalsIgnoreCase("node")) {
            return NODE;
        }
        if (text.equalsIgnoreCase("fleet")) {
            return FLEET;
        }
        throw RefusedRequestException.badRequest("scope must be node or fleet.");
    }

    /** The most keys that a request may ask for. */
    int largestLimit() {
        return largestLimit;
    }

    /**
     * Each node of a fleet reports some keys beyond the limit. A key that is among the fleet's first is then seldom
     * missing from the list of a node that has it, which would make its totals too low.
     */
    int keysOfEachNode(int limit) {
        return limit == 0 ? 0 : limit + spareKeys;
    }
}
