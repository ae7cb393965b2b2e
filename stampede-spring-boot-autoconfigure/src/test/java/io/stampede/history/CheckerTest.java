package io.stampede.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.history.History.Fault;
import io.stampede.history.History.Fault.Effect;
import io.stampede.history.History.Load;
import io.stampede.history.History.Read;
import io.stampede.history.History.Write;
import io.stampede.history.History.Write.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Made-up histories, with times in milliseconds. */
class CheckerTest {

    private static final int BRIEF = 0;
    private static final int STALE = 1;
    private static final int LASTING = 2;
    private static final int HELD = 6;
    private static final long MS = 1_000_000;

    private final History history = new History();

    @ParameterizedTest
    @CsvSource({"0, 70, ''", "0, 71, Fresh", "1, 110, ''", "1, 111, Fresh"})
    void aValueIsFreshForItsTtlAndWindowFromTheEndOfItsLoad(int key, long readAt, String broken) {
        read(1, key, readAt, load(0, key, 0, 10));

        assertThat(String.join("", broken())).isEqualTo(broken);
    }

    @ParameterizedTest
    @EnumSource
    void everyKindOfWriteEvictsALoadThatBeganBeforeIt(Kind kind) {
        long value = load(0, LASTING, 0, 50);
        write(1, kind, LASTING, 10, 20);
        read(2, LASTING, 19, value);
        assertThat(broken()).isEmpty();

        read(2, LASTING, 21, value);
        assertThat(broken()).containsExactly("Evicted");
    }

    @ParameterizedTest
    @CsvSource({"TAG, Evicted", "EVICT, Evicted", "CLEAR, Evicted"})
    void aWriteEvictsWhatWasBuiltOnAValue(Kind kind, String broken) {
        write(1, kind, LASTING, 10, 20);
        history.layeredReads().add(new History.Read(2, LASTING, 30 * MS, load(0, LASTING, 0, 5)));

        assertThat(String.join("", broken())).isEqualTo(broken);
    }

    @Test
    void aLoadThatBeganDuringAnEvictionMayBeServed() {
        write(1, Kind.EVICT, LASTING, 10, 20);
        read(2, LASTING, 30, load(0, LASTING, 11, 12));

        assertThat(broken()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"EVICT, 5, ''", "CLEAR, 5, Evicted", "CLEAR, 0, ''", "TAG, 0, Evicted", "TAG, 5, ''"})
    void aWriteCoversItsKeyCacheOrTag(Kind kind, int key, String broken) {
        write(1, kind, key, 10, 20);
        read(2, LASTING, 30, load(0, LASTING, 0, 5));

        assertThat(String.join("", broken())).isEqualTo(broken);
    }

    @Test
    void aPutValueIsServedUntilALaterWrite() {
        long value = write(0, Kind.PUT, LASTING, 0, 5);
        read(1, LASTING, 10, value);
        write(1, Kind.TAG, 5, 20, 25);
        assertThat(broken()).isEmpty();

        read(1, LASTING, 30, value);
        assertThat(broken()).containsExactly("Evicted");
    }

    @Test
    void anExpiredValueIsServedOnlyInItsStaleWindow() {
        long value = load(0, STALE, 0, 5);
        write(0, Kind.EXPIRE, STALE, 10, 11);
        read(1, STALE, 61, value);
        assertThat(broken()).isEmpty();

        read(1, STALE, 62, value);
        assertThat(broken()).containsExactly("Evicted");
    }

    @Test
    void anotherKeysValueIsAViolation() {
        read(0, BRIEF, 10, load(0, STALE, 0, 5));

        assertThat(broken()).containsExactly("Yours");
    }

    @Test
    void aValueThatAnotherCallerChangedIsAViolation() {
        Row shared = new Row(load(0, BRIEF, 0, 5));
        read(0, BRIEF, 10, shared.spoil());
        assertThat(broken()).isEmpty();

        read(0, BRIEF, 11, shared.spoil());
        assertThat(broken()).containsExactly("Yours");
    }

    @ParameterizedTest
    @CsvSource({"0, Once", "1, ''"})
    void aValueThatStaysInTheProcessIsLoadedOnceOnEachNode(int secondNode, String broken) {
        load(0, HELD, 10, 30);
        load(secondNode, HELD, 20, 40);

        assertThat(String.join("", broken())).isEqualTo(broken);
    }

    /** Node 1 evicts from 110 to 120. */
    @ParameterizedTest
    @CsvSource({
        "the writer is cut off,        CUT_OFF, 1, 100, 2, 150, true",
        "the reader is cut off,        CUT_OFF, 2, 100, 2, 150, true",
        "a third node is cut off,      CUT_OFF, 0, 100, 2, 150, false",
        "the node is back,             CUT_OFF, 1, 100, 2, 201, false",
        "the eviction was its own,     CUT_OFF, 1, 100, 1, 150, false",
        "the eviction came before,     CUT_OFF, 2, 121, 2, 150, false",
        "the reader is merely paused,  PAUSED,  2, 100, 2, 150, false",
        "Redis is merely flushed,      EMPTIED, 2, 100, 2, 150, false"
    })
    void onlyACutOffExcusesAnOldValue(
            String story, Effect effect, int hit, long from, int reader, long readAt, boolean excused) {
        fault(hit, effect, from, 200);
        write(1, Kind.EVICT, LASTING, 110, 120);
        read(reader, LASTING, readAt, load(0, LASTING, 0, 5));

        assertThat(broken()).as(story).isEqualTo(excused ? List.of() : List.of("Evicted"));
        assertThat(Checker.check(history, true).excusedReads()).isEqualTo(excused ? 1 : 0);
    }

    /** The eviction ends at 120, so with the slack the value is overdue after 970. */
    @ParameterizedTest
    @CsvSource({
        "within outage-ttl,            2, 970,  0,   0,    false, ''",
        "past outage-ttl,              2, 971,  0,   0,    false, Evicted",
        "only the writer is cut off,   1, 2000, 0,   0,    false, ''",
        "the reload is running,        2, 2000, 900, 2100, false, ''",
        "the reload has ended,         2, 2000, 900, 1000, false, Evicted",
        "the reload has failed,        2, 2000, 900, 1000, true,  ''"
    })
    void aReaderThatIsCutOffIsExcusedForOutageTtlAndALoad(
            String story, int cutOff, long readAt, long begin, long end, boolean failed, String broken) {
        fault(cutOff, Effect.CUT_OFF, 100, 3000);
        write(1, Kind.EVICT, LASTING, 110, 120);
        read(2, LASTING, readAt, load(0, LASTING, 0, 5));
        if (failed) {
            history.loads().add(new Load(2, LASTING, Load.FAILED, begin * MS, begin * MS, end * MS, end * MS));
        } else if (end > 0) {
            load(2, LASTING, begin, end);
        }

        assertThat(String.join("", broken())).as(story).isEqualTo(broken);
    }

    @Test
    void aCutOffDoesNotExcuseAValuePastItsTtl() {
        fault(0, Effect.CUT_OFF, 0, 200);
        read(0, BRIEF, 100, load(0, BRIEF, 0, 5));

        assertThat(broken()).containsExactly("Fresh");
    }

    @ParameterizedTest
    @CsvSource({"0, false, Once", "1, false, ''", "1, true, Once"})
    void loadsMayOverlapOnlyAcrossNodesWithoutALease(int secondNode, boolean leased, String broken) {
        load(0, BRIEF, 10, 30);
        load(secondNode, BRIEF, 20, 40);
        load(0, STALE, 10, 30);
        load(0, BRIEF, 40, 50);

        assertThat(String.join("", Checker.check(history, leased).broken())).isEqualTo(broken);
    }

    @ParameterizedTest
    @CsvSource({"0, 9, Once", "12, 15, ''", "21, 25, Once"})
    void onlyAnEvictionBetweenThemLetsASecondLoadBegin(long from, long to, String broken) {
        load(0, BRIEF, 10, 30);
        load(0, BRIEF, 20, 40);
        write(1, Kind.EVICT, BRIEF, from, to);

        assertThat(String.join("", broken())).isEqualTo(broken);
    }

    @ParameterizedTest
    @CsvSource({"CUT_OFF, 1, ''", "CUT_OFF, 0, Once", "PAUSED, 1, ''", "PAUSED, 0, Once", "EMPTIED, 0, ''"})
    void aNodeThatLosesItsLeaseStillLoadsOnce(Effect effect, int secondNode, String broken) {
        fault(0, effect, 12, 18);
        load(0, BRIEF, 10, 30);
        load(secondNode, BRIEF, 20, 40);

        assertThat(String.join("", broken())).isEqualTo(broken);
    }

    private List<String> broken() {
        return Checker.check(history, true).broken();
    }

    private long load(int node, int key, long begin, long end) {
        long value = Rows.newValue();
        history.loads().add(new Load(node, key, value, begin * MS, begin * MS, end * MS, end * MS));
        return value;
    }

    private long write(int node, Kind kind, int key, long start, long end) {
        long value = Rows.newValue();
        history.writes().add(new Write(node, kind, key, value, start * MS, end * MS));
        return value;
    }

    private void read(int node, int key, long start, long value) {
        history.reads().add(new Read(node, key, start * MS, value));
    }

    private void fault(int node, Effect effect, long start, long end) {
        history.faults().add(new Fault(node, effect, start * MS, end * MS));
    }
}
