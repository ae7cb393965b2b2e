package io.stampede.sample;

import com.jayway.jsonpath.JsonPath;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpMethod;
import org.springframework.web.client.RestClient;

/** The sample, running on a free port. */
record Instance(ConfigurableApplicationContext context, RestClient http) implements AutoCloseable {

    static Instance start(String... properties) {
        String[] arguments = Stream.concat(
                        Stream.of("server.port=0", "spring.main.banner-mode=off", "logging.level.root=warn"),
                        Stream.of(properties))
                .map(property -> "--" + property)
                .toArray(String[]::new);
        return new Instance(SpringApplication.run(SampleApplication.class, arguments), RestClient.create());
    }

    String url(String path) {
        return "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path;
    }

    int status(HttpMethod method, String path) {
        return http.method(method)
                .uri(url(path))
                .exchange((request, response) -> response.getStatusCode().value());
    }

    /** One part of the JSON at this path. */
    Object read(String path, String jsonPath) {
        return JsonPath.read(http.get().uri(url(path)).retrieve().body(String.class), jsonPath);
    }

    int queries(String catalogue) {
        return (int) read("/queries", catalogue);
    }

    @Override
    public void close() {
        context.close();
    }
}
