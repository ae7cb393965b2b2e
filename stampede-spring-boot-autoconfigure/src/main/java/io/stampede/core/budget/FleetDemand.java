package io.stampede.core.budget;

/**
 * What the nodes last reported for one automatic limit. A node's <em>demand</em> is its loads that run or wait.
 *
 * @param own this node's demand
 * @param before the demand of the nodes whose names sort before this one's
 * @param after the demand of the other nodes
 */
public record FleetDemand(long own, long before, long after) {

    static final FleetDemand NONE = new FleetDemand(0, 0, 0);

    /**
     * This node's part of a limit, which is at least 1. If the limit covers all demand, the rest is split evenly. If it
     * does not, it is split by demand, and rounded so that the parts add up.
     */
    int share(int limit, int nodes) {
        long total = before + own + after;
        long share = total <= limit
                ? own + Math.round((double) (limit - total) / nodes)
                : limit * (before + own) / total - limit * before / total;
        return (int) Math.max(1, share);
    }
}
