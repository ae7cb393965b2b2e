package io.stampede.monitor.endpoint;

import io.stampede.StampedeSafe;
import io.stampede.fixture.Database;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.WaitingThreads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A whole Spring Boot application on a loopback port. */
record WebApp(ConfigurableApplicationContext context) implements AutoCloseable {

    static final String ODD_NAME = "shop.find(long,String):v1";

    private static final HttpClient HTTP = HttpClient.newHttpClient();

    @EnableAutoConfiguration(
            excludeName = {
                "org.springframework.boot.data.redis.autoconfigure.DataRedisReactiveAutoConfiguration",
                "org.springframework.boot.data.redis.autoconfigure.DataRedisRepositoriesAutoConfiguration",
                "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration"
            })
    @Import({Shop.class, Database.class, WaitingThreads.class})
    static class Application {}

    static class Shop {

        private final Database database;

        Shop(Database database) {
            this.database = database;
        }

        @StampedeSafe(name = "products", ttl = "60s", upstream = "db", tags = "'shelf-' + #id % 2")
        public String product(long id) {
            return database.read(id);
        }

        @StampedeSafe(name = "users", ttl = "60s")
        public String user(String email) {
            return database.read(email);
        }

        public String greeting(String email) {
            return "Hello, " + user(email);
        }

        @StampedeSafe(name = ODD_NAME, ttl = "60s")
        public String find(long id, String colour) {
            return database.read(id + colour);
        }
    }

    /** Without Redis, and in virtual time. */
    static SpringApplicationBuilder local() {
        return builder()
                .sources(ManualTime.class)
                .properties("spring.autoconfigure.exclude=" + DataRedisAutoConfiguration.class.getName());
    }

    static SpringApplicationBuilder builder() {
        return new SpringApplicationBuilder(Application.class)
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "spring.main.banner-mode=off",
                        "spring.main.log-startup-info=false",
                        "stampede.upstreams.db.concurrency=8");
    }

    static WebApp start(String... properties) {
        return new WebApp(local().properties(properties).run());
    }

    static String encoded(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    HttpResponse<String> send(String method, String path, String... headers) {
        String port = context.getEnvironment().getProperty("local.management.port");
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .method(method, HttpRequest.BodyPublishers.noBody());
        if (headers.length > 0) {
            request.headers(headers);
        }
        try {
            return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    int status(String method, String path) {
        return send(method, path).statusCode();
    }

    JsonNode json(String path, String... headers) {
        return JsonMapper.shared().readTree(send("GET", path, headers).body());
    }

    @Override
    public void close() {
        context.close();
    }
}
