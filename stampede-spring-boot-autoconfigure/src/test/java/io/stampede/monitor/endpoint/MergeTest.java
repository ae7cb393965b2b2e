package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.monitor.fleet.Merge;
import io.stampede.monitor.fleet.Tree;
import io.stampede.monitor.stats.Forecast;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MergeTest {

    private static Map<String, Object> merged(Map<?, ?>... reports) {
        return Merge.of(CacheReport.class, Stream.of(reports).map(Tree::from).toList())
                .fields();
    }

    @Test
    void fieldsOfAnotherReleaseAreMergedByTheirNamesAndTypes() {
        assertThat(merged(
                        Map.of("things", 1L, "waitMillis", 5.0, "odd", false, "changed", 2L),
                        Map.of("things", 2L, "waitMillis", 3.0, "odd", true, "changed", "text", "extra", "new")))
                .isEqualTo(Map.of("things", 3L, "waitMillis", 5.0, "odd", true, "changed", 2L, "extra", "new"));
    }

    /** The second release reports each cache's {@code automaticLimit}, whose concurrency must not be added up. */
    @Test
    void anObjectOfAnotherReleaseIsLeftOut() {
        Map<String, Object> old = Map.of("hits", 1L, "automaticLimit", Map.of("concurrency", 8L));

        assertThat(merged(Map.of("hits", 1L), old, old)).isEqualTo(Map.of("hits", 3L));
    }

    @Test
    void theLatestFailureIsTakenWhole() {
        Map<String, Object> early = Map.of("lastFailure", Map.of("type", "A", "time", "2030-01-01T00:00:01Z"));
        Map<String, Object> late = Map.of("lastFailure", Map.of("type", "B", "time", "2030-01-01T00:00:02Z"));

        assertThat(merged(early, late, early)).isEqualTo(late);
    }

    @Test
    void aForecastInOtherStepsIsLeftOutAndASharedLimitIsNotAddedUp() {
        List<Tree> panels = Stream.of(2, 2, 5)
                .map(step -> Tree.of(new DemandPanel(
                        "db", false, true, List.of(1L), List.of(8), new Forecast.Due(step, List.of((long) step), 9.0))))
                .toList();

        assertThat(Merge.of(DemandPanel.class, panels))
                .isEqualTo(Tree.of(new DemandPanel(
                        "db", false, true, List.of(3L), List.of(8), new Forecast.Due(2, List.of(2L), 9.0))));
    }

    @Test
    void whatEachNodeHasForItselfAddsUpAndWhatAllShareDoesNot() {
        assertThat(merged(cache("LOCAL", 10, 100), cache("LOCAL", 4, 900))).isEqualTo(cache("LOCAL", 14, 900));
        assertThat(merged(cache("LEASE", 10, 100), cache("LEASE", 4, 900))).isEqualTo(cache("LEASE", 10, 100));
    }

    private static Map<String, Object> cache(String mode, long entries, long age) {
        Map<String, Object> key = Map.of("key", "42", "ageMillis", age, "expiresInMillis", 1000 - age);
        return Map.of("mode", mode, "entries", entries, "keys", List.of(key));
    }

    @Test
    void aNodeThatHasLoadedNothingDoesNotLowerTheDelta() {
        assertThat(merged(Map.of("deltaMillis", 100.0), Map.of("deltaMillis", 0.0), Map.of("deltaMillis", 200.0)))
                .containsEntry("deltaMillis", 150.0);
    }

    @Test
    void timeSeriesAreLinedUpAtTheirEnds() {
        assertThat(merged(Map.of("hits", List.of(5L)), Map.of("hits", List.of(1L, 2L)), Map.of("hits", List.of())))
                .containsEntry("hits", List.of(1L, 7L));
    }

    @Test
    void adviceOfOneKindIsGivenOnceWithItsNodes() {
        assertThat(merged(advice("Slow by 1 s", 1, List.of("a")), advice("Slow by 2 s", 2, List.of("b"))))
                .isEqualTo(advice("Slow by 1 s", 1, List.of("a", "b")));
    }

    private static Map<String, Object> advice(String message, long figure, List<String> nodes) {
        return Map.of(
                "advice",
                List.of(Map.of(
                        "code", "NEW_CODE", "message", message, "figures", Map.of("by", figure), "nodes", nodes)));
    }
}
