package io.stampede.monitor.endpoint;

import io.stampede.core.policy.Setting;
import io.stampede.core.store.Peers.AnswerStatus;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.endpoint.SurveyResult.NodeAnswer;
import io.stampede.monitor.fleet.Tree;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The advice that no node can give from its own figures. Each item's {@code nodes} are those that it is about. */
final class FleetAdvice {

    private static final int MOST_NAMED = 3;

    private FleetAdvice() {}

    static List<Tree> of(List<NodeAnswer> members) {
        List<NodeAnswer> sorted =
                members.stream().sorted(Comparator.comparing(NodeAnswer::id)).toList();
        return Stream.of(silent(sorted), partlyAdopted(sorted))
                .flatMap(Optional::stream)
                .toList();
    }

    private static Optional<Tree> silent(List<NodeAnswer> members) {
        List<NodeAnswer> silent = members.stream()
                .filter(member -> member.status() == AnswerStatus.SILENT)
                .toList();
        if (silent.isEmpty()) {
            return Optional.empty();
        }
        long longest =
                silent.stream().mapToLong(NodeAnswer::silentSeconds).max().orElseThrow();
        String message = "Redis no longer hears from " + names(silent) + ", which did not leave the fleet. If such a"
                + " node still serves, it shares neither entries nor evictions, so restore its connection or stop it."
                + " If it has died, it is listed for an hour. Each node logs its id at start-up.";
        return Optional.of(
                about(silent, new Recommendation(Code.NODE_SILENT, message, Map.of("silentSeconds", longest))));
    }

    private static Optional<Tree> partlyAdopted(List<NodeAnswer> members) {
        Set<String> adopted = members.stream()
                .flatMap(member -> member.caches().stream())
                .filter(cache -> cache.tree("settings").flag("adopt"))
                .map(cache -> cache.text("name"))
                .collect(Collectors.toSet());
        List<NodeAnswer> lacking = members.stream()
                .filter(member -> leftToSpring(member).anyMatch(adopted::contains))
                .toList();
        if (lacking.isEmpty()) {
            return Optional.empty();
        }
        List<String> caches = lacking.stream()
                .flatMap(FleetAdvice::leftToSpring)
                .filter(adopted::contains)
                .distinct()
                .sorted()
                .toList();
        boolean single = caches.size() == 1;
        String message = "Some nodes have adopted "
                + firstOf(caches.stream().map(name -> "'" + name + "'").toList())
                + ", but not " + names(lacking) + ". The loads there are neither protected nor counted. Give all nodes"
                + " the same properties, unless a deploy is doing so now.";
        return Optional.of(about(
                lacking,
                new Recommendation(
                        Code.PARTLY_ADOPTED,
                        message,
                        Map.of("caches", caches.size()),
                        single ? Setting.ADOPT.of(caches.get(0)) : null,
                        single ? "true" : null)));
    }

    private static Stream<String> leftToSpring(NodeAnswer member) {
        return member.list(SurveyResult.OTHER_CACHES).stream().map(cache -> cache.text("name"));
    }

    private static Tree about(List<NodeAnswer> members, Recommendation advice) {
        return Tree.of(advice)
                .with("nodes", members.stream().map(NodeAnswer::id).toList());
    }

    private static String names(List<NodeAnswer> members) {
        return firstOf(members.stream().map(NodeAnswer::name).toList());
    }

    private static String firstOf(List<String> names) {
        int more = names.size() - MOST_NAMED;
        return more <= 0
                ? String.join(", ", names)
                : String.join(", ", names.subList(0, MOST_NAMED)) + " and " + more + " more";
    }
}
