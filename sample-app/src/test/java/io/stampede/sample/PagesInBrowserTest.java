package io.stampede.sample;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.stampede.sample.catalogue.Catalogue;
import io.stampede.testing.Slow;
import java.io.IOException;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;

@Slow
class PagesInBrowserTest {

    private static final String DASHBOARD = "/actuator/stampededashboard";

    @AutoClose
    private static final Browser browser = new Browser();

    @AutoClose
    private final Instance sample = Instance.start("catalogue.ttl=1h", "demo.duration=1s");

    @Test
    void theDemoShowsAHerdOnOneSideAndOneQueryOnTheOther() throws IOException {
        browser.open(sample.url("/"));
        browser.awaitText("#status", "Pick a load");

        browser.find("#HOT_KEY").click();
        browser.awaitText("#status", "One hot key. Running");
        assertThat(browser.find("#MANY_KEYS").getDomAttribute("aria-disabled")).isEqualTo("true");
        browser.awaitText("#status", "One hot key. Done");
        assertThat(browser.run("return document.activeElement.id")).isEqualTo("HOT_KEY");

        assertThat(figure("stampede", "reads")).isEqualTo(300);
        assertThat(figure("cacheable", "reads")).isEqualTo(300);
        assertThat(figure("stampede", "queries")).isEqualTo(1);
        assertThat(figure("cacheable", "queries"))
                .isEqualTo(sample.queries("cacheable"))
                .isGreaterThan(8);
        int peak = ((Number) sample.read("/demo", "max($.cacheable.demand)")).intValue();
        assertThat(browser.find("#status").getText()).contains("up to " + peak + " at once, with @Cacheable");
        assertThat(browser.findAll("canvas")).hasSize(4);
        assertThat(browser.find("#MANY_KEYS").getDomAttribute("aria-disabled")).isEqualTo("false");
        assertSoundInLightAndDark("demo");

        sample.close();
        browser.awaitText("#status", "does not answer");
    }

    @Test
    void theDemoSaysThatReadsFailedAndThatAnotherTabWasFirst() {
        sample.context().getBean("secondPool", HikariDataSource.class).close();
        browser.open(sample.url("/"));
        browser.awaitText("#status", "Pick a load");

        // The request blocks the page, which so cannot learn of that run before the click.
        browser.run("const other = new XMLHttpRequest(); other.open('PUT', 'demo/MANY_KEYS', false); other.send();"
                + " document.getElementById('HOT_KEY').click();");

        browser.awaitText("#status", "Another tab has already started a run. Many keys.");
        browser.awaitText("#status", "Many keys. Done: 100 of 100 reads failed with @Cacheable");
    }

    @Test
    void theDashboardFindsTheDemosForgottenEviction() {
        try (Instance quick = Instance.start("catalogue.ttl=3s", "demo.duration=12s")) {
            browser.open(quick.url("/"));
            browser.awaitText("#status", "Pick a load");
            browser.find("#FORGOTTEN_EVICTION").click();
            browser.awaitText("[data-about=FORGOTTEN_EVICTION]", "the dashboard");

            browser.open(quick.url(DASHBOARD));

            browser.awaitText("body", "What differed: price.");
            assertThat(browser.find("[data-code=CHANGED_WITHOUT_EVICTION]").getText())
                    .contains("p1")
                    .doesNotContain("p2");
        }
    }

    @Test
    void theDashboardSaysWhenItHasNoDataAndWhenTheApplicationIsGone() throws IOException {
        browser.open(sample.url(DASHBOARD));
        browser.awaitText("#no-data", "No data yet");
        assertThat(browser.find("#gone").isDisplayed()).isFalse();
        browser.photograph("dashboard-no-data");

        sample.read("/stampede/products/p3", "name");
        browser.awaitText("#keys", "p3");
        assertThat(browser.find("#no-data").isDisplayed()).isFalse();

        sample.close();
        browser.awaitText("#gone", "does not answer");
        browser.photograph("dashboard-gone");
    }

    @Test
    void theDashboardShowsAKeyWithMarkupAsText() throws IOException {
        String markup = "<img src=x onerror=document.title='ran'><b>bold</b>";
        String rightToLeft = Character.toString(0x202e);
        sample.context().getBean("stampedeCatalogue", Catalogue.class).find(markup + rightToLeft + "abc");

        browser.open(sample.url(DASHBOARD));
        browser.awaitText("#keys", "<img");

        WebElement cell = browser.find("#keys td");
        assertThat(cell.getDomProperty("textContent")).contains(markup + "\\u202eabc");
        assertThat(browser.findAll("#keys td *")).isEmpty();
        assertThat(browser.run("return document.title")).isEqualTo("Stampede");
        assertThat(browser.findAll("canvas")).hasSize(3);
        assertThat(browser.find("#caches").getText()).containsPattern("\\d+ found");
        assertSoundInLightAndDark("dashboard");
    }

    @Test
    void theDashboardShowsTheLinesThatAdoptTheOtherCache() throws IOException {
        browser.open(sample.url(DASHBOARD));
        browser.awaitText("#other-caches", "stampede.defaults.adopt=true");

        browser.find("#other-caches summary").click();

        assertThat(browser.find("#other-caches .methods").getText()).contains("CacheableCatalogue.find(String)");
        assertThat(browser.find("#other-caches .yaml").getText().lines())
                .containsExactly("---", "stampede.caches.cacheable-products.adopt: true");
        browser.press(Keys.TAB);
        assertThat((String) browser.run("return getSelection().toString()"))
                .startsWith("---\nstampede.caches.cacheable-products.adopt: true");
        browser.photograph("dashboard-other-caches");
    }

    private int figure(String side, String name) {
        return Integer.parseInt(
                browser.find("#" + side + " [data-figure=" + name + "]").getText());
    }

    private void assertSoundInLightAndDark(String page) throws IOException {
        browser.prefer("dark");
        assertThat(brightness("background-color")).isLessThan(brightness("color") - 128);
        browser.photograph(page + "-dark");
        browser.prefer("light");
        assertThat(brightness("background-color")).isGreaterThan(brightness("color") + 128);
        browser.photograph(page + "-light");

        assertThat(browser.complaints()).isEmpty();
        assertThat(browser.run("return [...new Set(performance.getEntriesByType('resource')"
                        + ".map(request => new URL(request.name).origin))].join()"))
                .isEqualTo(sample.url(""));
    }

    private static double brightness(String property) {
        return Pattern.compile("\\d+")
                .matcher(browser.find("body").getCssValue(property))
                .results()
                .limit(3)
                .mapToInt(channel -> Integer.parseInt(channel.group()))
                .average()
                .orElseThrow();
    }
}
