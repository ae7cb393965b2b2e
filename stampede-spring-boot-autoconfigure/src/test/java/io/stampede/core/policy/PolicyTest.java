package io.stampede.core.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.stampede.Refresh;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyTest {

    @ParameterizedTest
    @ValueSource(strings = {"60s", "60S", " 60 s ", "1m", "1M", "PT1M", "pt60s", "60000ms"})
    void aDurationMeansTheSameHoweverItIsWritten(String ttl) {
        assertThat(Policies.of("ttl=" + ttl).ttl()).isEqualTo(Duration.ofMinutes(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"20%", "20 %", "0.2", ".2", "12s", "PT12S"})
    void aJitterMeansTheSameHoweverItIsWritten(String jitter) {
        assertThat(Policies.of("ttl=60s", "jitter=" + jitter).jitter()).isEqualTo(new Jitter(false, 0.2));
    }

    @ParameterizedTest
    @CsvSource({
        "ttl, 60, has no unit",
        "ttl, 0s, is too short",
        "ttl, -5s, is not between",
        "ttl, 99999d, is not between",
        "ttl, soon, is not a duration",
        "beta, -1, is out of range",
        "beta, NaN, is out of range",
        "jitter, 20, whole ttl",
        "jitter, 100%, whole ttl",
        "jitter, 61s, whole ttl",
        "jitter, -5%, is not a jitter",
        "mode, GLOBAL, LEASE",
        "maximum-size, 0, is out of range",
        "lease.duration, 1ms, is too short"
    })
    void aBadValueIsNamedWithItsCause(String setting, String value, String cause) {
        String other = setting.equals("ttl") ? "beta=1" : "ttl=60s";

        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(() -> Policies.of(other, setting + "=" + value))
                .withMessageContainingAll(setting, "\"" + value + "\"", cause);
    }

    @Test
    void refreshIsInTheBackgroundByDefaultOnlyWithAStaleWindow() {
        assertThat(Policies.of("ttl=1m").refresh()).isEqualTo(Refresh.CALLER);
        assertThat(Policies.of("ttl=1m", "stale-while-revalidate=0").refresh()).isEqualTo(Refresh.CALLER);
        assertThat(Policies.of("ttl=1m", "stale-while-revalidate=1s").refresh()).isEqualTo(Refresh.BACKGROUND);
    }

    @ParameterizedTest
    @ValueSource(strings = {"600/1m", "600 / 1M", "600/m", "600/PT60S"})
    void aRateMeansTheSameHoweverItIsWritten(String rate) {
        assertThat(Rate.parse(new SettingValue("rate", rate))).isEqualTo(new Rate(600, Duration.ofMinutes(1)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"600", "0/1m", "600/60", "1000000/1s", "many/1s"})
    void aBadRateIsRefused(String rate) {
        assertThatExceptionOfType(SetupException.class).isThrownBy(() -> Rate.parse(new SettingValue("rate", rate)));
    }
}
