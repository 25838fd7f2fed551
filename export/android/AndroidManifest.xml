<?xml version="1.0" encoding="utf-8"?>
<!-- Merge these lines into the app's manifest. They take out what ONNX Runtime's package adds. -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android"
    xmlns:tools="http://schemas.android.com/tools">

    <!-- Leave these two out if the app itself uses the network. -->
    <uses-permission android:name="android.permission.INTERNET" tools:node="remove" />
    <uses-permission android:name="android.permission.ACCESS_NETWORK_STATE" tools:node="remove" />

    <application>
        <provider android:name="ai.onnxruntime.TelemetryInitializer" tools:node="remove" />
    </application>
</manifest>
