package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Operators' scripts read a cache's {@code settings}, so their names, order and values are pinned here. */
class SettingsJsonTest {

    private static final String PRODUCTS = "stampede.caches.products.";

    @Test
    void showsEachSettingThatHasAValue() {
        try (WebApp app = WebApp.start(
                "management.endpoints.web.exposure.include=stampede",
                PRODUCTS + "jitter=20%",
                PRODUCTS + "stale-while-revalidate=2s",
                PRODUCTS + "soft-timeout=300ms",
                PRODUCTS + "serializer=json",
                PRODUCTS + "near-cache=false",
                PRODUCTS + "on-redis-failure=fail")) {
            assertThat(app.json("/actuator/stampede/users").get("settings").toString())
                    .isEqualToIgnoringWhitespace("""
                            {"ttlMillis":60000, "beta":1.0, "jitter":"auto", "refresh":"CALLER",
                             "staleWhileRevalidateMillis":0, "staleIfErrorMillis":0, "maximumSize":10000,
                             "nullTtlMillis":60000, "maxDeltaMillis":12000, "loadTimeoutMillis":30000,
                             "maxWaitMillis":60000, "nearCache":true, "scoped":true, "onRedisFailure":"LOAD",
                             "leaseDurationMillis":1000, "leaseMinIntervalMillis":0, "copy":true, "fleetEvictions":true, "enabled":true, "keepWarmMillis":0, "adopt":false,
                             "replicaLagMillis":2000, "evictOnWrite":false}""");
            assertThat(app.json("/actuator/stampede/products").get("settings").toString())
                    .isEqualToIgnoringWhitespace("""
                            {"ttlMillis":60000, "beta":1.0, "jitter":"20.0%", "refresh":"BACKGROUND", "upstream":"db",
                             "staleWhileRevalidateMillis":2000, "staleIfErrorMillis":0, "maximumSize":10000,
                             "nullTtlMillis":60000, "maxDeltaMillis":12000, "loadTimeoutMillis":30000,
                             "maxWaitMillis":60000, "softTimeoutMillis":300, "nearCache":false, "serializer":"json",
                             "scoped":true, "onRedisFailure":"FAIL", "leaseDurationMillis":1000,
                             "leaseMinIntervalMillis":0, "copy":true, "fleetEvictions":true, "enabled":true, "keepWarmMillis":0, "adopt":false,
                             "replicaLagMillis":2000, "evictOnWrite":false}""");
        }
    }
}
