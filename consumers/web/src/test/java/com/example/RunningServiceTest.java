package com.example;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.jayway.jsonpath.JsonPath;
import io.stampede.Stampede;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class RunningServiceTest {

    private static final String NAMES = "/actuator/stampede/product-names";

    @Autowired
    Products products;

    @Autowired
    Stampede stampede;

    RestClient http;

    @BeforeEach
    void cacheTwoProducts(@LocalServerPort int port) {
        http = RestClient.create("http://127.0.0.1:" + port);
        products.saveAll(List.of(new Product(1, "Kettle"), new Product(2, "Teapot")));
        stampede.clearAll();
        products.nameOf(1);
        products.nameOf(2);
    }

    @Test
    void aRepositoryIsCachedUntilATransactionEvicts(@Autowired Renamer renamer) {
        products.save(new Product(1, "Unseen"));
        assertThat(products.nameOf(1)).contains("Kettle");

        renamer.rename(1, "Urn");

        assertThat(products.nameOf(1)).contains("Urn");
    }

    @Test
    void aControllerIsCached() {
        assertThat(get("/tick")).isEqualTo(get("/tick"));
    }

    @Test
    void theEndpointListsTheCaches() {
        assertThat(list("/actuator/stampede", "caches[*].name")).containsExactlyInAnyOrder("baskets", "product-names", "ticks");
    }

    @ParameterizedTest
    @CsvSource({"'', 2", "?key=1, 1", "?limit=1, 1", "?sort=hits, 2", "?key=2&sort=hits&limit=5, 1"})
    void theEndpointShowsKeysWithAndWithoutParameters(String query, int keys) {
        assertThat(list(NAMES + query, "keys")).hasSize(keys);
    }

    @ParameterizedTest
    @CsvSource({"'', false", "?key=1, true", "?tag=names, false"})
    void theEndpointEvictsWithAndWithoutParameters(String query, boolean secondStays) {
        http.delete().uri(NAMES + query).retrieve().toBodilessEntity();

        assertThat(stampede.cache("product-names").contains(1)).isFalse();
        assertThat(stampede.cache("product-names").contains(2)).isEqualTo(secondStays);
    }

    @ParameterizedTest
    @ValueSource(strings = {"?id=1", "?name=product-names", "?key", "?key=", "?key=1&key=2", "?key=1&kye=2"})
    void theEndpointRefusesAnUnclearDelete(String query) {
        assertThatExceptionOfType(HttpClientErrorException.BadRequest.class)
                .isThrownBy(() -> http.delete().uri(NAMES + query).retrieve().toBodilessEntity());

        assertThat(list(NAMES, "keys")).hasSize(2);
    }

    /** HTTP clients refuse to send this, but curl does not. */
    @Test
    void theEndpointRefusesAMalformedDelete(@LocalServerPort int port) throws IOException {
        try (Socket socket = new Socket("127.0.0.1", port)) {
            socket.getOutputStream().write(("DELETE " + NAMES + "?key=50% HTTP/1.0\r\n\r\n").getBytes(US_ASCII));
            assertThat(new String(socket.getInputStream().readAllBytes(), US_ASCII)).doesNotStartWith("HTTP/1.1 2");
        }

        assertThat(list(NAMES, "keys")).hasSize(2);
    }

    @Test
    void theDashboardAndTheMetersAreServed() {
        assertThat(get("/actuator/stampededashboard")).contains("<html");
        assertThat(get("/actuator/stampededashboard?part=uplot/uPlot.iife.min.js"))
                .contains("uPlot");
        assertThat(list("/actuator/metrics", "names")).contains("stampede.requests");
    }

    private String get(String path) {
        return http.get().uri(path).retrieve().body(String.class);
    }

    private List<Object> list(String path, String jsonPath) {
        return JsonPath.read(get(path), jsonPath);
    }
}
