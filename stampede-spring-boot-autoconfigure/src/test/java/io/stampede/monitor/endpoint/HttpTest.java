package io.stampede.monitor.endpoint;

import static io.stampede.monitor.endpoint.WebApp.encoded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.stampede.fixture.Database;
import io.stampede.fixture.ManualTime;
import io.stampede.monitor.endpoint.WebApp.Shop;
import io.stampede.testing.Slow;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.net.http.HttpResponse;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.JsonNode;

/** The endpoint and the page as a client sees them. Servers are slow to start, so each test tells a longer story. */
@Slow
class HttpTest {

    private static final String EXPOSED = "management.endpoints.web.exposure.include=";

    @ParameterizedTest
    @ValueSource(strings = {"servlet", "reactive"})
    void servesFiguresEvictionsAndThePageOnEitherWebStack(String stack) {
        try (WebApp app = WebApp.start(
                "spring.main.web-application-type=" + stack,
                "spring.jackson.property-naming-strategy=SNAKE_CASE",
                EXPOSED + "stampede,stampededashboard",
                "management.endpoint.stampede.access=unrestricted",
                "management.endpoint.stampede.show-keys=always")) {
            Shop shop = app.bean(Shop.class);
            List.of(1, 2, 2, 2, 3, 4).forEach(shop::product);
            shop.find(42, "dark red");
            app.bean(ManualTime.class).advance(Duration.ofSeconds(2));

            showsTheFigures(app);
            refusesWhatItCannotAnswer(app);
            servesThePage(app, "/actuator/stampededashboard");
            evicts(app);
        }
    }

    private static void showsTheFigures(WebApp app) {
        JsonNode all = app.json("/actuator/stampede");
        assertThat(all.propertyNames()).containsExactly("node", "caches", "upstreams", "redis", "otherCaches");
        assertThat(all.at("/caches/0").propertyNames())
                .contains("name", "mode", "settings", "entries", "hits", "staleHits", "misses", "coalesced", "loads")
                .contains("earlyRefreshes", "failures", "deltaMillis", "advice", "methods", "evictions", "bypasses");
        assertThat(all.at("/upstreams/0").propertyNames())
                .contains("name", "concurrency", "running", "queued", "rejected", "due");
        assertThat(all.at("/upstreams/0/automatic").asBoolean()).isFalse();
        assertThat(all.at("/redis/state").asString()).isEqualTo("UNUSED");

        JsonNode advice = app.json("/actuator/stampede/users").at("/advice/0");
        assertThat(advice.get("code").asString()).isEqualTo("SELF_INVOCATION");
        assertThat(advice.get("message").asString()).contains("Shop.greeting calls user(String)", "@Lazy");

        JsonNode keys = app.json("/actuator/stampede/products?limit=1").get("keys");
        assertThat(keys.findValuesAsString("key")).containsExactly("2");
        assertThat(keys.get(0).propertyNames())
                .contains("key", "deltaMillis", "lastLoadMillis", "ageMillis", "expiresInMillis", "hits", "coalesced")
                .contains("loads", "earlyRefreshes", "failures");
        assertThat(app.json("/actuator/stampede/" + WebApp.ODD_NAME + "?key=" + encoded("[42, \"dark red\"]"))
                        .findValuesAsString("key"))
                .contains("[42,\"dark red\"]");
    }

    private static void refusesWhatItCannotAnswer(WebApp app) {
        assertThat(app.status("GET", "/actuator/stampede/nothing")).isEqualTo(404);
        assertThat(app.status("DELETE", "/actuator/stampede/nothing")).isEqualTo(404);
        for (String query : List.of("sort=colour", "limit=-1", "limit=many", "limit=10001", "key=abc")) {
            assertThat(app.status("GET", "/actuator/stampede/products?" + query))
                    .as(query)
                    .isEqualTo(400);
        }
        for (String query : List.of(
                "key=",
                "key=%20",
                "key",
                "tag=",
                "tag",
                "key=abc",
                "id=3",
                "id",
                "Key=2",
                "name=products",
                "key=2&id=3",
                "key=2&key=3",
                "tag=shelf-0&tag=shelf-1")) {
            assertThat(app.status("DELETE", "/actuator/stampede/products?" + query))
                    .as(query)
                    .isEqualTo(400);
        }
        assertThat(app.json("/actuator/stampede/products?sort=colour")
                        .get("message")
                        .asString())
                .contains("deltaMillis");
        assertThat(app.send("DELETE", "/actuator/stampede/products?id=3").body())
                .contains("only the parameters key and tag");
        assertThat(entries(app)).isEqualTo(4);
    }

    private static void evicts(WebApp app) {
        assertThat(app.status("DELETE", "/actuator/stampede/products?key=2")).isEqualTo(204);
        assertThat(entries(app)).isEqualTo(3);
        assertThat(app.status("DELETE", "/actuator/stampede/products?tag=shelf-1"))
                .isEqualTo(204);
        assertThat(entries(app)).isEqualTo(1);
        assertThat(app.status("DELETE", "/actuator/stampede/products")).isEqualTo(204);
        assertThat(entries(app)).isZero();
    }

    private static int entries(WebApp app) {
        return app.json("/actuator/stampede/products").get("entries").asInt();
    }

    private static void servesThePage(WebApp app, String path) {
        HttpResponse<String> page = app.send("GET", path, "Accept", "text/html,application/xml;q=0.9,*/*;q=0.8");
        assertThat(page.headers().firstValue("Content-Type")).contains("text/html;charset=UTF-8");
        List<String> parts = Pattern.compile("(?:src|href)=\"(?!data:)([^\"]*)\"")
                .matcher(page.body())
                .results()
                .map(link -> link.group(1))
                .toList();
        assertThat(parts).hasSize(7).allSatisfy(part -> {
            assertThat(part).startsWith("?part=");
            HttpResponse<String> file = app.send("GET", path + part);
            assertThat(file.statusCode()).isEqualTo(200);
            assertThat(file.headers().firstValue("Content-Type").orElseThrow())
                    .startsWith(part.endsWith(".js") ? "text/javascript" : "text/css");
        });
        assertThat(app.status("GET", path + "?part=Dashboard.class")).isEqualTo(404);
        assertThat(app.json(path + "?part=data").at("/history/secondsAgo")).hasSize(2);
    }

    @Test
    void byDefaultEvictsNothingAndShowsNoKeyValueOrMessage() {
        try (WebApp app = WebApp.start(EXPOSED + "stampede")) {
            Shop shop = app.bean(Shop.class);
            shop.user("ada@example.com");
            app.bean(Database.class).failsWith(() -> new IllegalStateException("no row for bob@example.com"));
            assertThatIllegalStateException().isThrownBy(() -> shop.user("bob@example.com"));

            assertThat(app.send("GET", "/actuator/stampede/users").body())
                    .contains("\"fp-", "java.lang.IllegalStateException")
                    .doesNotContain("example.com");
            for (String guess : List.of("ada@example.com", "eve@example.com")) {
                assertThat(app.status("GET", "/actuator/stampede/users?key=" + guess))
                        .isEqualTo(400);
            }
            assertThat(app.status("DELETE", "/actuator/stampede/users")).isEqualTo(405);
            assertThat(app.status("GET", "/actuator/stampededashboard")).isEqualTo(404);
            assertThat(app.status("GET", "/webjars/uplot/1.6.30/dist/uPlot.min.css"))
                    .isEqualTo(404);
        }
    }

    @Test
    void thePageWorksAloneOnAnotherPortAndPath() {
        try (WebApp app = WebApp.start(
                EXPOSED + "stampededashboard",
                "spring.main.lazy-initialization=true",
                "management.server.port=0",
                "management.server.address=127.0.0.1",
                "management.endpoints.web.base-path=/ops",
                "management.endpoints.web.path-mapping.stampededashboard=herds")) {
            app.bean(Shop.class).user("ada@example.com");
            app.bean(ManualTime.class).advance(Duration.ofSeconds(2));

            servesThePage(app, "/ops/herds");
            assertThat(app.send("GET", "/ops/herds?part=data").body())
                    .contains("\"fp-")
                    .doesNotContain("example.com");
            assertThat(app.status("GET", "/ops/stampede")).isEqualTo(404);
        }
    }

    /** Signs a request in with the role that its header names. */
    static class SignIn {

        @Bean
        Filter signInFilter() {
            return (request, response, chain) -> chain.doFilter(
                    new HttpServletRequestWrapper((HttpServletRequest) request) {
                        @Override
                        public Principal getUserPrincipal() {
                            return getHeader("Role") == null ? null : () -> "somebody";
                        }

                        @Override
                        public boolean isUserInRole(String role) {
                            return role.equals(getHeader("Role"));
                        }
                    },
                    response);
        }
    }

    @Test
    void showsKeysOnlyToTheNamedRolesWhenAuthorized() {
        try (WebApp app = new WebApp(WebApp.local()
                .sources(SignIn.class)
                .properties(
                        EXPOSED + "*",
                        "management.endpoint.stampede.show-keys=when-authorized",
                        "management.endpoint.stampede.roles=OPS")
                .run())) {
            app.bean(Shop.class).user("ada@example.com");

            for (String path : List.of("/actuator/stampede/users", "/actuator/stampededashboard?part=data")) {
                assertThat(app.send("GET", path, "Role", "OPS").body()).contains("ada@example.com");
                assertThat(app.send("GET", path, "Role", "GUEST").body())
                        .contains("\"fp-")
                        .doesNotContain("ada@");
                assertThat(app.send("GET", path).body()).contains("\"fp-").doesNotContain("ada@");
            }
        }
    }
}
