package io.stampede.monitor.endpoint;

import io.stampede.core.store.Peers.AnswerStatus;
import io.stampede.monitor.fleet.Merge;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.stats.Units;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the nodes have answered to one {@link SurveyQuestion}, and who has not.
 *
 * @param scope who was asked
 * @param members this node first
 * @param expected how many nodes there are thought to be, if that is more than the members
 * @param reached false if Redis is out, so that no other node could be asked
 * @param age the nanoseconds since the nodes were asked
 */
record SurveyResult(ReportScope scope, List<NodeAnswer> members, int expected, boolean reached, long age) {

    static final String CACHES = "caches";
    static final String OTHER_CACHES = "otherCaches";

    private static final List<RecordComponent> TOTALS = Stream.of(CacheReport.class.getRecordComponents())
            .filter(component -> component.isAnnotationPresent(CacheReport.InNodeRow.class))
            .toList();

    /**
     * One node, with its answer.
     *
     * @param node its {@link Overview.Node}, which is empty if this node has never had an answer from it
     * @param answer empty unless it has answered
     */
    record NodeAnswer(String id, Tree node, AnswerStatus status, long silentSeconds, Tree answer) {

        /** What an operator knows the node by, such as {@code shop-1:8080 (3fa91c)}. A restart changes only the id. */
        String name() {
            String process = node.text("process");
            if (process.isEmpty()) {
                return id;
            }
            String address = node.has("port")
                    ? process.substring(process.indexOf('@') + 1) + ":" + (int) node.number("port")
                    : process;
            return address + " (" + id.substring(0, Math.min(id.length(), 6)) + ")";
        }

        boolean hasAnswered() {
            return status == AnswerStatus.ANSWERED;
        }

        List<Tree> caches() {
            return list(CACHES);
        }

        List<Tree> list(String name) {
            return answer.tree("overview").trees(name);
        }
    }

    /** How much of the fleet a report covers, and the advice on the fleet as a whole. */
    record Summary(
            boolean complete,
            boolean reached,
            int nodes,
            int answered,
            long ageMillis,
            @Nullable String message,
            List<Tree> advice) {}

    /** The part of its row that every node has, whether or not it has answered. */
    record Row(
            String id,
            String name,
            @Nullable String process,
            @Nullable Integer port,
            AnswerStatus status,
            @Nullable Long silentSeconds,
            @Nullable String message) {}

    List<Tree> answers() {
        return members.stream()
                .filter(NodeAnswer::hasAnswered)
                .map(NodeAnswer::answer)
                .toList();
    }

    /** The answers as one, with the caches in order of name. Each piece of advice names the nodes that give it. */
    Tree merged() {
        if (scope == ReportScope.NODE) {
            return members.get(0).answer;
        }
        List<Tree> answers = members.stream()
                .filter(NodeAnswer::hasAnswered)
                .map(member -> withCaches(
                        member.answer,
                        cache -> cache.with(
                                "advice",
                                cache.trees("advice").stream()
                                        .map(advice -> advice.with("nodes", List.of(member.id)))
                                        .toList())))
                .toList();
        Tree merged = Merge.of(DashboardData.class, answers);
        Tree overview = merged.tree("overview");
        for (String list : List.of(CACHES, OTHER_CACHES)) {
            overview = overview.with(list, withNodes(list, overview.trees(list)));
        }
        return withCaches(merged.with("overview", overview), SurveyResult::withFleetHerd);
    }

    /** Sorts one of the overview's lists. An item that some nodes lack gets the {@code nodes} that have it. */
    private List<Tree> withNodes(String list, List<Tree> items) {
        Map<String, List<String>> holders = new HashMap<>();
        for (NodeAnswer member : members) {
            for (Tree item : member.list(list)) {
                holders.computeIfAbsent(item.text("name"), unused -> new ArrayList<>())
                        .add(member.id);
            }
        }
        int answered = answers().size();
        return items.stream()
                .sorted(Comparator.comparing(item -> item.text("name")))
                .map(item -> {
                    List<String> nodes = holders.getOrDefault(item.text("name"), List.of());
                    return nodes.size() < answered ? item.with("nodes", nodes) : item;
                })
                .toList();
    }

    /**
     * Takes the report of a cache or a key. Only a node that has run a load knows by how much it exceeds {@code
     * max-delta}, so the herds of the other nodes are too small to be added up.
     */
    private static Tree withFleetHerd(Tree report) {
        Tree result = report.has("keys")
                ? report.with(
                        "keys",
                        report.trees("keys").stream()
                                .map(SurveyResult::withFleetHerd)
                                .toList())
                : report;
        double loadMillis = report.number("loadMillis");
        return loadMillis > report.number("deltaMillis")
                ? result.with("herd", Units.rounded(report.number("readsPerSecond") * loadMillis / 1000))
                : result;
    }

    /** An answer with each of its caches changed. */
    static Tree withCaches(Tree answer, UnaryOperator<Tree> change) {
        Tree overview = answer.tree("overview");
        return answer.with(
                "overview",
                overview.with(
                        CACHES, overview.trees(CACHES).stream().map(change).toList()));
    }

    /** Adds {@code fleet}, which says how complete a fleet's report is, and a row for each of the {@code nodes}. */
    Tree withCoverage(Tree report) {
        if (scope == ReportScope.NODE) {
            return report;
        }
        int nodes = Math.max(expected, members.size());
        int answered = answers().size();
        String message = null;
        if (!reached) {
            message = "Redis is out, so these are the figures of this node alone. The fleet had " + nodes
                    + (nodes == 1 ? " node." : " nodes.");
        } else if (answered < nodes) {
            message = "These figures leave out " + (nodes - answered) + " of " + nodes + " nodes.";
        }
        Summary summary = new Summary(
                message == null, reached, nodes, answered, age / 1_000_000, message, FleetAdvice.of(members));
        return report.with("fleet", summary)
                .with("nodes", members.stream().map(SurveyResult::row).toList());
    }

    private static Tree row(NodeAnswer member) {
        Long silence = member.status == AnswerStatus.SILENT ? member.silentSeconds : null;
        Tree row = Tree.of(new Row(
                member.id,
                member.name(),
                member.node.has("process") ? member.node.text("process") : null,
                member.node.has("port") ? (int) member.node.number("port") : null,
                member.status,
                silence,
                explain(member)));
        if (!member.hasAnswered()) {
            return row;
        }
        List<Tree> caches = member.caches();
        row = row.with("redis", member.answer.tree("overview").tree("redis"));
        for (RecordComponent figure : TOTALS) {
            String name = figure.getName();
            double total =
                    caches.stream().mapToDouble(cache -> cache.number(name)).sum();
            row = figure.getType() == long.class ? row.with(name, (long) total) : row.with(name, Units.rounded(total));
        }
        return row.with(
                "advice",
                caches.stream()
                        .flatMap(cache -> cache.trees("advice").stream())
                        .map(advice -> advice.text("code"))
                        .distinct()
                        .toList());
    }

    private static @Nullable String explain(NodeAnswer member) {
        return switch (member.status) {
            case ANSWERED ->
                member.answer.flag("shortened")
                        ? "It has left out some keys or other caches, to keep its report small."
                        : null;
            case NO_ANSWER ->
                "It has not answered in time. It is busy, has just stopped, or gets no messages from Redis.";
            case SILENT ->
                "Redis has not heard from it for " + member.silentSeconds + " s. It is dead, paused or cut off.";
            case NOT_EXPOSED -> "It exposes neither the endpoint nor the page.";
            case UNREADABLE ->
                member.answer.has(NodeReporter.PROBLEM)
                        ? member.answer.text(NodeReporter.PROBLEM)
                        : "Its report cannot be read.";
            case UNREACHABLE -> "It cannot be asked while Redis is out.";
        };
    }
}
