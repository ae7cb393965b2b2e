package io.stampede.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.Stampede;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slow;
import jakarta.servlet.Filter;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;

/** The live page, in applications that are less tidy than the sample. */
@Slow
class DashboardInBrowserTest {

    private static final String PAGE = "/actuator/stampededashboard";
    private static final String LONG_NAME = "productRecommendationService.findByRegion";
    private static final String NO_REDIS = "spring.autoconfigure.exclude="
            + "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration";

    @AutoClose
    private final Browser browser = new Browser();

    @AutoClose
    private ConfigurableApplicationContext app;

    /** These classes have no stereotype, so that the sample's scan does not find them. */
    @EnableAutoConfiguration(
            excludeName = {
                "org.springframework.boot.data.redis.autoconfigure.DataRedisReactiveAutoConfiguration",
                "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration"
            })
    static class Application {}

    @EnableWebSecurity
    static class ServletSecurity {

        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(
                            requests -> requests.requestMatchers(PAGE).authenticated())
                    .formLogin(Customizer.withDefaults())
                    .build();
        }

        @Bean
        InMemoryUserDetailsManager users() {
            return new InMemoryUserDetailsManager(user("OPS"), user("GUEST"));
        }
    }

    @EnableWebFluxSecurity
    static class ReactiveSecurity {

        @Bean
        SecurityWebFilterChain chain(ServerHttpSecurity http) {
            return http.authorizeExchange(
                            requests -> requests.pathMatchers(PAGE).authenticated())
                    .formLogin(Customizer.withDefaults())
                    .build();
        }

        @Bean
        MapReactiveUserDetailsService users() {
            return new MapReactiveUserDetailsService(user("OPS"), user("GUEST"));
        }
    }

    /** Holds every answer back until {@link #release} completes. */
    static class Stall {

        volatile CompletableFuture<Void> release = CompletableFuture.completedFuture(null);

        @Bean
        Filter stallingFilter() {
            return (request, response, chain) -> {
                release.copy().orTimeout(30, TimeUnit.SECONDS).join();
                chain.doFilter(request, response);
            };
        }
    }

    private static UserDetails user(String role) {
        return User.withUsername(role).password("{noop}secret").roles(role).build();
    }

    private void start(List<Class<?>> sources, List<String> caches, String... properties) {
        Map<String, Object> programmatic = new HashMap<>();
        caches.forEach(name -> programmatic.put("stampede.caches[" + name + "].programmatic", true));
        app = new SpringApplicationBuilder(Application.class)
                .sources(sources.toArray(Class<?>[]::new))
                .properties(
                        "spring.config.name=none",
                        "spring.application.name=pages",
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "management.endpoints.web.exposure.include=stampededashboard",
                        "management.endpoint.stampede.show-keys=always",
                        "stampede.defaults.ttl=1h")
                .properties(programmatic)
                .properties(properties)
                .run();
    }

    private void open() {
        browser.open("http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port") + PAGE);
    }

    private void read(String cache, Object key, int times) {
        IntStream.range(0, times)
                .forEach(i -> app.getBean(Stampede.class).cache(cache).get(key, () -> "value"));
    }

    private static List<String> longNames() {
        return IntStream.range(0, 30).mapToObj(i -> LONG_NAME + i).toList();
    }

    @Test
    void namesKeysAndFiguresAreWholeOnAPhoneAndOnADesktop() throws IOException {
        start(
                List.of(),
                longNames(),
                NO_REDIS,
                "stampede.defaults.upstream=recommendations-database",
                "stampede.upstreams.recommendations-database.concurrency=8",
                "stampede.caches[" + LONG_NAME + "1].maximum-size=5");
        longNames().forEach(name -> read(name, UUID.randomUUID(), 1200));
        IntStream.range(0, 200).forEach(i -> read(LONG_NAME + 1, i % 40, 1));
        read(LONG_NAME + 0, "two  spaces", 20_000);
        open();
        browser.awaitText("#keys", "two  spaces");

        for (int width : List.of(390, 1280)) {
            browser.resize(width, 1500);
            browser.awaitFitting(width);
            assertThat(browser.find("#keys").getText()).contains("two  spaces");
            for (String part : List.of("header", "#keys", "#caches")) {
                browser.run("document.querySelector('" + part + "').scrollIntoView()");
                browser.photograph("dashboard-" + width + "-" + part.replace("#", ""));
            }
        }
        assertThat(browser.findAll(".upstream h2"))
                .hasSize(2)
                .allSatisfy(heading -> assertThat(heading.getText()).contains("recommendations-database"));
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void theKeyboardReachesEverythingAndASelectionOutlastsUpdates() {
        start(List.of(), List.of("user:profile", "other"), NO_REDIS, "stampede.caches.userprofile.maximum-size=5");
        IntStream.range(0, 400).forEach(i -> read("user:profile", i % 40, 1));
        read("other", "first", 100);
        open();
        browser.awaitText("#advice", "EVICTED_FOR_SIZE");

        browser.press(Keys.TAB);
        String message = browser.find("#advice p").getText();
        IntStream.range(0, 400).forEach(i -> read("user:profile", i % 40, 1));
        await().pollInSameThread()
                .until(() -> !browser.find("#advice p").getText().equals(message));
        assertThat(selection()).isEqualTo("stampede.caches.user-profile.maximum-size=100");

        browser.press(Keys.TAB, Keys.ENTER);
        assertThat(browser.find("#outcomes .u-off th").getText()).isEqualTo("Hits");
        assertThat(browser.find("#outcomes th").getDomAttribute("aria-pressed")).isEqualTo("false");
        assertThat(Stream.generate(this::tabToNextLabel).limit(20)).contains("Hottest keys", "Caches");

        browser.run("getSelection().selectAllChildren(document.querySelector('#keys td'))");
        String selected = selection();
        IntStream.range(0, 12).forEach(i -> read("other", "hotter" + i, 5000));
        await().pollInSameThread()
                .until(() -> !browser.findAll("#keys .outdated").isEmpty());
        assertThat(selection()).isNotEmpty().isEqualTo(selected);
    }

    private String tabToNextLabel() {
        browser.press(Keys.TAB);
        return (String) browser.run("return document.activeElement.ariaLabel");
    }

    private String selection() {
        return (String) browser.run("return getSelection().toString()");
    }

    @Test
    void itGivesTheAgeOfItsFiguresWhenAnswersStopAndReportsAnOutageOnce() throws IOException {
        try (RedisServer redis = RedisServer.start()) {
            start(List.of(Stall.class), longNames(), redis.properties());
            open();
            browser.awaitText("#redis", "Redis up");

            Stall stall = app.getBean(Stall.class);
            stall.release = new CompletableFuture<>();
            browser.awaitText("#age", "s old");
            assertThat(browser.find("#status").getText()).isEqualTo("Waiting");
            assertThat(browser.find("#redis").getText()).isEqualTo("Redis unknown");
            browser.photograph("dashboard-waiting");
            stall.release.complete(null);
            browser.awaitText("#status", "Live");

            redis.kill();
            browser.awaitText("#advice", "30 caches");
            assertThat(browser.findAll("#advice li")).hasSize(1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"servlet", "reactive"})
    void itWorksBehindSpringSecurityOnEitherWebStack(String stack) {
        start(
                List.of(stack.equals("servlet") ? ServletSecurity.class : ReactiveSecurity.class),
                List.of("users"),
                NO_REDIS,
                "spring.main.web-application-type=" + stack,
                "management.endpoint.stampede.show-keys=when-authorized",
                "management.endpoint.stampede.roles=OPS");
        read("users", "ada@example.com", 2);

        signInAs("GUEST");
        browser.awaitText("#keys", "fp-");
        assertThat(browser.find("body").getText()).doesNotContain("ada@");
        browser.forgetCookies();
        browser.awaitText("#gone", "sign in again");

        signInAs("OPS");
        browser.awaitText("#keys", "ada@example.com");
        assertThat(browser.findAll("canvas")).hasSize(3);
        assertThat(browser.complaints()).noneMatch(complaint -> complaint.contains(PAGE));
    }

    private void signInAs(String user) {
        open();
        browser.find("#username").sendKeys(user);
        browser.find("#password").sendKeys("secret", Keys.ENTER);
        await().pollInSameThread()
                .atMost(Duration.ofSeconds(25))
                .until(() -> !browser.findAll("#keys").isEmpty());
    }
}
