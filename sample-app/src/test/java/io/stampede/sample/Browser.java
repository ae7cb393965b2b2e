package io.stampede.sample;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.hamcrest.Matchers;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** Headless Chromium. It and its driver come from PATH, so Selenium downloads neither. */
final class Browser implements AutoCloseable {

    private final ChromeDriver driver;

    Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--window-size=1280,1100");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
    }

    private static File onPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(
                        program + " is not on PATH. On Debian, install chromium and chromium-driver."));
    }

    /** Leaves the last page first, so that its complaints are not taken for this one's. */
    void open(String url) {
        driver.get("about:blank");
        complaints();
        driver.get(url);
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    List<WebElement> findAll(String selector) {
        return driver.findElements(By.cssSelector(selector));
    }

    /** Waits until the element shows this text. A hidden one shows none. */
    void awaitText(String selector, String text) {
        await(selector)
                .pollInSameThread()
                .atMost(Duration.ofSeconds(25))
                .until(() -> find(selector).getText(), Matchers.containsString(text));
    }

    Object run(String script) {
        return driver.executeScript(script);
    }

    /** What the console has had since the last call: errors, failed requests, and those that the page's policy refused. */
    List<String> complaints() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    void prefer(String colourScheme) {
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    }

    /** A narrow viewport is a phone's, with touch. */
    void resize(int width, int height) {
        boolean phone = width < 600;
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", phone));
        driver.executeCdpCommand("Emulation.setTouchEmulationEnabled", Map.of("enabled", phone));
    }

    /** Waits until nothing is cut off, scrolls sideways, or reaches beyond this width. */
    void awaitFitting(int width) {
        String script = """
                return [...document.querySelectorAll('html, .scrolls, td, h2, pre, select, .banner, #advice li')]
                  .filter(each => each.getBoundingClientRect().right > %d
                    || (!each.matches('select') && each.scrollWidth > each.clientWidth + 1))
                  .map(each => each.outerHTML.slice(0, 80)).join()""".formatted(width);
        await().pollInSameThread().until(() -> run(script), Matchers.equalTo(""));
    }

    void reload() {
        driver.navigate().refresh();
    }

    void forgetCookies() {
        driver.manage().deleteAllCookies();
    }

    /** Presses keys on whatever has the focus. */
    void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** Saves a picture under target/screenshots, for people to look at. */
    void photograph(String name) throws IOException {
        Path directory = Files.createDirectories(Path.of("target", "screenshots"));
        Files.write(directory.resolve(name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
