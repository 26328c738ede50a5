package org.example.app;

import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * Shares CPU_MILLISECONDS [wait]: heavy does three quarters of the work, under firstCaller. It prints a line when it
 * starts. With "wait" it ends only when the recorder has caught up, which can read its code only while it lives.
 */
public class Shares {
    static long heavy(int count) {
        long x = 0;
        for (int i = 0; i < count; i++) x = (x * 31 + i) % 1009; // heavy's line
        return x;
    }

    static long light(int count) {
        long x = 0;
        for (int i = 0; i < count; i++) x = (x * 31 + i) % 1009;
        return x;
    }

    static long firstCaller() {
        return heavy(3000) + 1; // firstCaller's line
    }

    static long secondCaller() {
        return light(1000) + 1;
    }

    static long round() {
        return firstCaller() + secondCaller();
    }

    static boolean isRecorded(String name) throws IOException {
        try (FileInputStream recording = new FileInputStream("perf.data")) {
            return new String(recording.readAllBytes(), "ISO-8859-1").contains(name);
        }
    }

    static void waitForRecorder() throws IOException, InterruptedException {
        for (int tries = 0; !isRecorded("Shares.isRecorded"); tries++) {
            if (tries == 6000) throw new IOException("the recorder reads no methods");
            Thread.sleep(10);
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        System.out.println(System.getProperty("greeting", "ready"));
        long sum = 0;
        long end = threads.getCurrentThreadCpuTime() + Long.parseLong(arguments[0]) * 1000000;
        while (threads.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 100; i++) sum += round();
        }
        if (arguments.length > 1) waitForRecorder();
        System.exit(sum == 0 ? 1 : 0);
    }
}
