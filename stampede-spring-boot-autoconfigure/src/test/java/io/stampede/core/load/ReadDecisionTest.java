package io.stampede.core.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.load.ReadDecision.Finding;
import io.stampede.core.load.ReadDecision.ReadAction;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReadDecisionTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NOTHING                | plain                   | LOAD
            NOTHING                | background soft-timeout | LOAD
            FALLBACK               | plain                   | LOAD
            FALLBACK               | background              | LOAD
            FALLBACK               | soft-timeout            | LOAD
            FALLBACK               | background soft-timeout | LOAD_IN_BACKGROUND
            FALLBACK_WHILE_FAILING | background soft-timeout | SERVE
            SERVABLE               | other-keys              | SERVE
            DUE                    | plain                   | REFRESH_AND_WAIT
            DUE                    | future                  | REFRESH_WITHOUT_WAITING
            DUE                    | future other-keys       | REFRESH_AND_WAIT
            DUE                    | background              | REFRESH_IN_BACKGROUND
            DUE                    | background other-keys   | REFRESH_AND_WAIT
            DUE                    | writing                 | SERVE
            DUE                    | writing other-keys      | SERVE
            DUE                    | writing background      | REFRESH_IN_BACKGROUND
            STALE                  | writing                 | REFRESH_AND_WAIT
            STALE                  | background              | REFRESH_IN_BACKGROUND
            """)
    void decides(Finding found, String call, ReadAction expected) {
        ReadDecision decision = new ReadDecision(
                call.contains("background"),
                call.contains("soft-timeout"),
                call.contains("future"),
                !call.contains("writing"));

        assertThat(decision.decide(found, call.contains("other-keys"))).isEqualTo(expected);
    }
}
